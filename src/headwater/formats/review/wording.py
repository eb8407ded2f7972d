"""The words that the formats of a review share."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from headwater.model.catalog.labels import Owner, assets_by_owner
from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind, AssetName
from headwater.model.review.results import Change, ChangeKind, Consequence, Outcome, Review, Verdict
from headwater.model.wording import cut_at_difference, plural, printable

Quote = Callable[[str], str]
"""Turns a user's text into what a format shows for it."""

OUTCOMES = {
    Outcome.BREAKS: "breaks",
    Outcome.BLOCKED: "blocked",
    Outcome.UNKNOWN: "could not tell",
    Outcome.ROWS: "rows may change",
    Outcome.VALUES: "values may change",
    Outcome.SCHEMA: "columns change",
}
_COUNTED = {
    Outcome.BREAKS: "broken",
    Outcome.BLOCKED: "blocked",
    Outcome.UNKNOWN: "unknown",
    Outcome.ROWS: "whose rows may change",
    Outcome.VALUES: "whose values may change",
    Outcome.SCHEMA: "whose columns change",
}
_VERDICTS = {
    Verdict.SAFE: "Nothing breaks, and no row or value changes.",
    Verdict.CHANGES: "Nothing breaks, but data may change.",
    Verdict.UNKNOWN: "Nothing is known to break, but a part of the change could not be followed.",
    Verdict.BREAKS: "Something fails after this change.",
}
_EDITS = {
    ChangeKind.ADD: "added",
    ChangeKind.DROP: "dropped",
    ChangeKind.RENAME: "renamed",
    ChangeKind.RETYPE: "retyped",
    ChangeKind.REORDER: "reordered",
    ChangeKind.EXPRESSION: "computed in another way",
    ChangeKind.ROWS: "row logic changed",
}
_LINE_BREAK = re.compile(r"\n[\n\t ]*")


def summary(review: Review) -> str:
    """Say what the verdict means, and count what lies behind it. It holds no text of the user's."""
    sentences = [_VERDICTS[review.verdict]]
    if review.consequences:
        sentences.append(
            f"It affects {plural(len(review.consequences), 'asset')}: {tally(review.consequences)}."
        )
    if review.restricted:
        sentences.append(f"It affects {plural(review.restricted, 'hidden asset')}.")
    if review.new_markings:
        sentences.append(f"Marked data reaches {plural(len(review.new_markings), 'new place')}.")
    return " ".join(sentences)


def tally(consequences: Iterable[Consequence]) -> str:
    counts = Counter(consequence.outcome for consequence in consequences)
    return ", ".join(f"{counts[outcome]:,} {words}" for outcome, words in _COUNTED.items() if counts[outcome])


def worst_first(review: Review) -> list[Consequence]:
    return sorted(review.consequences, key=lambda consequence: list(Outcome).index(consequence.outcome))


def home_namespace(review: Review) -> str:
    """Return the namespace that goes without saying, which is that of what was edited."""
    found: Sequence[Change | Consequence] = review.changes or review.consequences
    return found[0].subject.namespace if found else DEFAULT_NAMESPACE


def name_of(subject: AssetName, home: str, quote: Quote = str) -> str:
    """Return an asset's name, with its kind unless it is a dataset, and its namespace unless that is usual."""
    kind = "" if subject.kind is AssetKind.DATASET else f"{subject.kind.label} "
    where = "" if subject.namespace in (home, DEFAULT_NAMESPACE) else f" in {quote(subject.namespace)}"
    return f"{kind}{quote(subject.name)}{where}"


def place_of(finding: Change | Consequence) -> str | None:
    """Return `file:line`, or the file alone where no line is known."""
    return f"{finding.file}:{finding.span.line}" if finding.file and finding.span else finding.file


def listed(names: Sequence[str], most: int, quote: Quote = str) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + more


def describe_change(change: Change, quote: Quote = str) -> str:
    """Say what was edited, without the dataset's name."""
    edit, sides = edit_and_sides(change, quote)
    return f"{edit}: {' → '.join(sides)}" if sides else edit


def edit_and_sides(change: Change, quote: Quote = str) -> tuple[str, list[str]]:
    """Return what was done, and what there is to show of it: nothing, one text, or the old and the new."""
    edit = _EDITS[change.kind]
    if change.column is not None:
        edit = f"column {quote(change.column)} {edit}"
    elif change.kind is ChangeKind.REORDER:
        edit = f"columns {edit}"
    before, after = cut_at_difference(_one_line(change.before), _one_line(change.after))
    if change.kind is ChangeKind.RENAME and after:
        return f"{edit} to {quote(after)}", []
    if change.kind in (ChangeKind.ADD, ChangeKind.DROP):
        detail = after or before
        return edit, [quote(detail)] if detail and detail != change.column else []
    return edit, [quote(side) if side else "none" for side in (before, after) if before != after]


def _one_line(sql: str | None) -> str:
    return _LINE_BREAK.sub(" ", sql or "")


def shortened(text: str, longest: int) -> str:
    """Return printable text of about `longest` characters at most. It keeps both ends, and counts what it cut."""
    text = printable(text)
    kept = longest - 24
    if len(text) <= longest:
        return text
    return f"{text[: kept - kept // 3]}…({len(text) - kept:,} cut)…{text[-(kept // 3) :]}"


def log_line(line: str) -> str:
    """Make a line harmless in a terminal and in a job's log, where GitHub takes `##[` anywhere for a command."""
    return printable(line).replace("##[", "##\\[")


def owned_by(review: Review, home: str) -> list[tuple[Owner, list[str]]]:
    """Return each owner to tell, with the names of their affected assets."""
    found = [(consequence.owners, name_of(consequence.subject, home)) for consequence in worst_first(review)]
    return assets_by_owner(found)
