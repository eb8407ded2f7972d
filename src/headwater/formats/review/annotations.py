"""A review as the workflow commands that GitHub Actions turns into annotations on a pull request."""

from collections.abc import Callable, Mapping

from headwater.formats.review.wording import (
    OUTCOMES,
    home_namespace,
    listed,
    log_line,
    name_of,
    shortened,
    summary,
    worst_first,
)
from headwater.model.review.results import Consequence, Outcome, Review
from headwater.model.wording import plural

_LEVELS = {
    Outcome.BREAKS: "error",
    Outcome.BLOCKED: "error",
    Outcome.UNKNOWN: "warning",
    Outcome.ROWS: "warning",
    Outcome.VALUES: "warning",
    Outcome.SCHEMA: "notice",
}
# GitHub keeps 10 annotations of each level from one step. The verdict takes one of the notices.
_ROOM = {"error": 10, "warning": 10, "notice": 9}
# The runner cuts a message at 4,096 characters.
_LONGEST_TEXT = 500
_MOST_NOTICES = 5
_LONGEST_NAME = 130
_MOST_COLUMNS = 12

_IN_MESSAGES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_MESSAGES | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(review: Review, locate: Callable[[str], str | None] = str) -> str:
    """Write the worst findings that GitHub has room for, then the verdict, which counts those left out.

    `locate` gives a file's path from the root of the repository, or None if the file is not in it.
    """
    home = home_namespace(review)
    consequences = worst_first(review)
    lines: dict[str, list[str]] = {level: [] for level in _ROOM}
    # Marked data in a new place matters more than any other warning.
    for new in review.new_markings[: _ROOM["warning"]]:
        text = shortened(f"{new.marking} reaches {name_of(new.subject, home)}.", _LONGEST_TEXT)
        lines["warning"].append(_command("warning", {"title": "Marked data in a new place"}, text))
    for consequence in consequences:
        if len(lines[level := _LEVELS[consequence.outcome]]) < _ROOM[level]:
            lines[level].append(_annotation(consequence, home, locate))
    written = [line for of_level in lines.values() for line in of_level]
    left_out = len(consequences) + len(review.new_markings) - len(written)
    return "".join(written) + _verdict(review, left_out)


def _annotation(consequence: Consequence, home: str, locate: Callable[[str], str | None]) -> str:
    properties: dict[str, str | int] = {}
    if consequence.file and (file := locate(consequence.file)):
        properties["file"] = file
        if span := consequence.span:
            properties |= {"line": span.line, "endLine": span.end_line}
            # GitHub takes columns only within one line.
            if span.line == span.end_line:
                properties |= {"col": span.column, "endColumn": span.end_column}
    name = shortened(name_of(consequence.subject, home), _LONGEST_NAME)
    properties["title"] = title = f"{name}: {OUTCOMES[consequence.outcome]}"
    columns = f" ({listed(consequence.columns, _MOST_COLUMNS)})" if consequence.columns else ""
    # The log shows only the message, so it repeats the title.
    message = f"{title}{shortened(columns, _LONGEST_TEXT)}. {shortened(consequence.reason, _LONGEST_TEXT)}"
    return _command(_LEVELS[consequence.outcome], properties, message)


def _verdict(review: Review, left_out: int) -> str:
    lines = [summary(review)]
    if left_out:
        lines.append(f"GitHub has no room for {plural(left_out, 'more finding')}. --format text lists all.")
    lines += (shortened(notice, _LONGEST_TEXT) for notice in review.notices[:_MOST_NOTICES])
    if len(review.notices) > _MOST_NOTICES:
        lines.append(f"… and {plural(len(review.notices) - _MOST_NOTICES, 'more notice')}.")
    return _command("notice", {"title": f"Headwater review: {review.verdict}"}, *lines)


def _command(level: str, properties: Mapping[str, str | int], *lines: str) -> str:
    given = ",".join(
        f"{key}={log_line(str(value)).translate(_IN_PROPERTIES)}" for key, value in properties.items()
    )
    message = "\n".join(map(log_line, lines))
    return f"::{level} {given}::{message.translate(_IN_MESSAGES)}\n"
