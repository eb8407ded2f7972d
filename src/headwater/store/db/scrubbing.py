"""Dropping passwords from texts that are about to be stored, without holding up other requests."""

from collections.abc import Callable, Iterable
from functools import partial

from headwater.isolation import ProcessPool
from headwater.model.passwords import changed_by_dropping_passwords

# More text than this goes to a child process, since no other thread runs while a regular expression does.
_LONG = 300_000
_SCRUBBERS = ProcessPool(1)


async def scrubber(texts: Iterable[str | None]) -> Callable[[str | None], str | None]:
    """A function that gives each of these texts without its passwords."""
    suspects = [text for text in set(texts) if text and ("@" in text or "=" in text)]
    search = partial(changed_by_dropping_passwords, suspects)
    changed = await _SCRUBBERS.run(search) if sum(map(len, suspects)) > _LONG else search()
    return lambda text: text and changed.get(text, text)
