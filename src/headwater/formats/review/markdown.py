"""A review as a comment on a pull request."""

import re
from collections.abc import Callable, Sequence
from itertools import count, groupby
from typing import TypeVar

from headwater.formats.review.wording import (
    OUTCOMES,
    describe_change,
    home_namespace,
    listed,
    name_of,
    place_of,
    shortened,
    summary,
    tally,
    worst_first,
)
from headwater.model.review.results import Change, Consequence, NewMarking, Review

T = TypeVar("T")

# GitHub refuses a comment of over 65,536 characters. Long before that, nobody reads it.
MAX_LINES = 70
MAX_CHARACTERS = 16_000

_CHARACTERS_PER_ITEM = 300
_LONGEST_NAME = 130
_LONGEST_SENTENCE = 400
_MOST_COLUMNS = 6
_MOST_OWNERS = 10

# A word that neither Markdown nor GitHub gives a meaning. Seven hexadecimal digits may become a link to a commit.
_PLAIN_WORD = re.compile(r"\(?(?![A-Fa-f0-9]{7})(?:[A-Za-z]+(?:'[a-z]{1,2})?|[0-9]+(?:,[0-9]{3})*)\)?[.,;:]?")


def markdown(review: Review) -> str:
    """Write a review with the verdict first, in at most MAX_LINES lines and MAX_CHARACTERS characters."""
    home = home_namespace(review)
    blocks = [
        f"### Headwater review: {review.verdict}",
        summary(review),
        *_section("Consequences", worst_first(review), 25, lambda found: _consequence(found, home), tally),
        *_section("Marked data in new places", review.new_markings, 5, lambda new: _marking(new, home)),
        *_owners(review),
        *_section("Changes", review.changes, 15, lambda change: _change(change, home)),
        *_section("Notices", review.notices, 5, lambda notice: f"Note: {_sentence(notice)}"),
    ]
    return "\n\n".join(blocks) + "\n"


def _section(
    title: str,
    items: Sequence[T],
    most: int,
    write: Callable[[T], str],
    describe_rest: Callable[[Sequence[T]], str] | None = None,
) -> list[str]:
    """Return a heading and a list of the first items that fit, which ends by counting the others."""
    lines: list[str] = []
    room = most * _CHARACTERS_PER_ITEM
    for item in items[:most]:
        line = f"- {write(item)}"
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    if rest := items[len(lines) :]:
        lines.append(f"- … and {len(rest):,} more{f': {describe_rest(rest)}' if describe_rest else ''}.")
    return [f"#### {title}", "\n".join(lines)] if items else []


def _consequence(consequence: Consequence, home: str) -> str:
    line = f"**{OUTCOMES[consequence.outcome].capitalize()}:** {name_of(consequence.subject, home, _name)}"
    if consequence.columns:
        line += f" ({listed(consequence.columns, _MOST_COLUMNS, _column)})"
    if place := place_of(consequence):
        line += f" at {_name(place)}"
    return f"{line}. {_sentence(consequence.reason)}".rstrip()


def _owners(review: Review) -> list[str]:
    owners = [str(owner) for owner in review.owners]
    return [f"**Whom to tell:** {listed(owners, _MOST_OWNERS, _column)}"] if owners else []


def _marking(new: NewMarking, home: str) -> str:
    columns = f" ({listed(new.columns, _MOST_COLUMNS, _column)})" if new.columns else ""
    return f"{_name(new.marking)} reaches {name_of(new.subject, home, _name)}{columns}"


def _change(change: Change, home: str) -> str:
    return f"{name_of(change.subject, home, _name)}: {describe_change(change, _name)}"


def _name(text: str) -> str:
    return _code(shortened(text, _LONGEST_NAME))


def _column(text: str) -> str:
    return _code(shortened(text, _LONGEST_NAME // 2))


def _sentence(text: str) -> str:
    """Write a sentence that may hold users' names, with all but its plain words as code.

    Escaping is not enough: GitHub finds @mentions, #references and links in the text after it has parsed it.
    """
    parts = []
    words = shortened(text, _LONGEST_SENTENCE).split()
    for is_plain, group in groupby(words, lambda word: bool(_PLAIN_WORD.fullmatch(word))):
        run = " ".join(group)
        ending = run[-1] if len(run) > 1 and run[-1] in ".,;:" else ""
        parts.append(run if is_plain else _code(run.removesuffix(ending)) + ending)
    return " ".join(parts)


def _code(text: str) -> str:
    """Write a code span. Its fence is the shortest that the text lacks, since GitHub knows none of over 80."""
    taken = {len(run) for run in re.findall("`+", text)}
    fence = "`" * next(length for length in count(1) if length not in taken)
    # A parser takes one space from each end, unless there is nothing but spaces.
    padding = " " if text.strip() and (text[0] in "` " or text[-1] in "` ") else ""
    return f"{fence}{padding}{text or ' '}{padding}{fence}"
