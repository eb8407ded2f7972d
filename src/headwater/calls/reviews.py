"""Reviewing a change with all that the store knows to lie beyond it. The store is only read."""

from collections.abc import Collection, Sequence

from headwater.calls.asking import reader_of
from headwater.model.catalog.names import is_storable
from headwater.model.errors import HeadwaterError
from headwater.model.review.definitions import Definition
from headwater.model.review.results import Review
from headwater.remote.calls import served
from headwater.writing.writer import Backend, Writer


async def review_through(
    backend: Backend,
    base: Sequence[Definition],
    head: Sequence[Definition],
    namespace: str,
    tags: Collection[str] = (),
) -> tuple[Review, set[str]]:
    """Return the review, and those of `tags` that some asset has."""
    places = {definition.key: place for place, definition in enumerate(head)}
    # Most definitions are the same on both sides, and need not be sent twice.
    shorter = [
        place if (place := places.get(old.key)) is not None and head[place] == old else old for old in base
    ]
    return await review_definitions(backend, shorter, head, namespace, list(tags))


@served(is_large=True)
async def review_definitions(
    writer: Writer,
    base: Sequence[int | Definition],
    head: Sequence[Definition],
    namespace: str,
    tags: Sequence[str],
) -> tuple[Review, set[str]]:
    """A number in `base` stands for the definition at that place in `head`."""
    if any(isinstance(old, int) and not 0 <= old < len(head) for old in base):
        raise HeadwaterError(
            "The base names a definition that the head lacks. Send it with Headwater's own client."
        )
    whole = [head[old] if isinstance(old, int) else old for old in base]
    async with reader_of(writer) as reader:
        in_use = {
            tag for tag in tags if is_storable(tag) and await reader.assets.listed(1, None, tag=tag).page()
        }
        return await reader.reviews.of_change(whole, head, namespace), in_use
