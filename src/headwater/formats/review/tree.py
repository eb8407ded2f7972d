"""A review for the terminal: what was edited, then each consequence below the input that brings it."""

from collections import defaultdict
from collections.abc import Iterator

from headwater.formats.review.wording import (
    OUTCOMES,
    describe_change,
    edit_and_sides,
    home_namespace,
    listed,
    log_line,
    name_of,
    owned_by,
    place_of,
    shortened,
    summary,
    worst_first,
)
from headwater.model.catalog.names import AssetName
from headwater.model.review.results import Change, Consequence, Outcome, Review

_MAX_INDENTS = 20
_MOST_COLUMNS = 12
_LONGEST_REASON = 1000
_LONGEST_ON_ONE_LINE = 40


def tree(review: Review) -> str:
    """Write a review with the verdict last, where it cannot scroll away."""
    home = home_namespace(review)
    sections = {
        "Changes": list(_changes(review, home)),
        "Consequences": list(_consequences(review, home)),
        "Marked data in new places": [
            f"{new.marking} reaches {name_of(new.subject, home)}{_columns(new.columns)}"
            for new in review.new_markings
        ],
        "Whom to tell": [
            f"{owner}: {listed(names, _MOST_COLUMNS)}" for owner, names in owned_by(review, home)
        ],
        "Notices": list(review.notices),
    }
    lines = []
    for title, section in sections.items():
        lines += [title, *(f"  {_not_a_command(line)}" for line in section), ""] if section else []
    lines.append(f"{review.verdict}: {summary(review)}")
    return "".join(f"{log_line(line)}\n" for line in lines)


def _not_a_command(line: str) -> str:
    """GitHub Actions runs a line of the log that begins with `::`, even after spaces."""
    return line.replace("::", "\\::", 1) if line.lstrip().startswith("::") else line


def _changes(review: Review, home: str) -> Iterator[str]:
    by_subject: dict[AssetName, list[Change]] = defaultdict(list)
    for change in review.changes:
        by_subject[change.subject].append(change)
    for subject, changes in by_subject.items():
        yield name_of(subject, home)
        for change in changes:
            edit, sides = edit_and_sides(change)
            if len(sides) == 2 and sum(map(len, sides)) > _LONGEST_ON_ONE_LINE:
                yield from (f"  {edit}{_place(change)}", f"    - {sides[0]}", f"    + {sides[1]}")
            else:
                yield f"  {describe_change(change)}{_place(change)}"


def _consequences(review: Review, home: str) -> Iterator[str]:
    consequences = worst_first(review)
    subjects = {consequence.subject for consequence in consequences}
    children: dict[AssetName | None, list[int]] = defaultdict(list)
    for place, consequence in enumerate(consequences):
        children[consequence.via if consequence.via in subjects else None].append(place)

    shown: set[int] = set()
    # What lies on a cycle has no root, so whatever is left over starts a tree too.
    for root in (*children[None], *range(len(consequences))):
        waiting = [] if root in shown else [(root, "", "")]
        shown.add(root)
        while waiting:
            place, branch, indent = waiting.pop()
            consequence = consequences[place]
            below = [child for child in children.pop(consequence.subject, ()) if child not in shown]
            shown.update(below)
            is_flat = len(indent) >= 4 * _MAX_INDENTS
            yield branch + _heading(consequence, home, with_input=place == root or is_flat)
            if consequence.reason:
                yield f"{indent}{'│' if below else ' '} {shortened(consequence.reason, _LONGEST_REASON)}"
            for child in reversed(below):
                branch, deeper = ("└── ", "    ") if child == below[-1] else ("├── ", "│   ")
                waiting.append((child, indent + branch, indent if is_flat else indent + deeper))


def _heading(consequence: Consequence, home: str, with_input: bool) -> str:
    outcome = OUTCOMES[consequence.outcome]
    outcome = outcome.upper() if consequence.outcome is Outcome.BREAKS else outcome
    via = f", through {name_of(consequence.via, home)}" if consequence.via and with_input else ""
    tags = "".join(f" #{tag}" for tag in consequence.asset.tags) if consequence.asset else ""
    name = name_of(consequence.subject, home)
    return f"{name}: {outcome}{_columns(consequence.columns)}{via}{tags}{_place(consequence)}"


def _columns(columns: tuple[str, ...]) -> str:
    return f" ({listed(columns, _MOST_COLUMNS)})" if columns else ""


def _place(finding: Change | Consequence) -> str:
    return f"  {place}" if (place := place_of(finding)) else ""
