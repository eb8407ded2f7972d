"""Moves the places that a review names from compiled SQL to the files that people edit."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

from headwater.importers.dbt.files import project_file
from headwater.importers.dbt.project import Node, NodeKind, Project
from headwater.importers.dbt.review.hooks import HOOKS
from headwater.importers.dbt.review.models import LATER
from headwater.model.lineage.reports import Span
from headwater.model.review.definitions import Definition
from headwater.model.review.results import Change, Consequence, Review

_TOKEN = re.compile(r"\w+|\S")
_FILE_TOKEN = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|\w+|\S", re.S)
_MAX_PAIRS = 4_000_000

_Finding = TypeVar("_Finding", Change, Consequence)


class _Token(NamedTuple):
    text: str
    span: Span


def placed(review: Review, definitions: Sequence[Definition], head: Project) -> Review:
    """Return a review whose spans are in the models' own files. `definitions` are those of the head."""
    scripts = {found.script.origin: (found.key, found.script.sql) for found in definitions if found.script}
    maps: dict[str, _Map | None] = {}

    def moved(finding: _Finding) -> _Finding:
        if finding.file not in scripts:
            return replace(
                finding, file=finding.file and finding.file.removesuffix(LATER).removesuffix(HOOKS)
            )
        if finding.span and finding.file not in maps:
            key, sql = scripts[finding.file]
            node = head.nodes.get(key.removesuffix(LATER))
            code = node and _code(node, head)
            maps[finding.file] = _Map(sql, code) if code else None
        span = finding.span and (found := maps[finding.file]) and found.span(finding.span)
        return replace(finding, file=finding.file.removesuffix(LATER).removesuffix(HOOKS), span=span or None)

    changes, consequences = tuple(map(moved, review.changes)), tuple(map(moved, review.consequences))
    return replace(review, changes=changes, consequences=consequences)


def _code(node: Node, project: Project) -> str | None:
    """Return a node's code with as many lines before it as in its file. dbt leaves those out of the manifest."""
    if node.is_built and not node.raw_sql:
        # A manifest without the file's text has only the lines of the compiled SQL to offer.
        return node.sql
    code = node.raw_sql.replace("\r\n", "\n")
    if not (node.file or "").lower().endswith(".sql"):
        return None
    try:
        path = project_file(project.root, node.file, ".sql")
        before, found, _ = (path.read_text("utf-8", "replace") if path else "").partition(code or "\0")
    except OSError:
        before = found = ""
    if found:
        return re.sub(r"[^\n]", " ", before) + code
    # A snapshot's code is only the inside of its block.
    return None if node.kind is NodeKind.SNAPSHOT else code


def _tokens(text: str, pattern: re.Pattern[str]) -> list[_Token]:
    starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def place(at: int) -> tuple[int, int]:
        line = bisect_right(starts, at)
        return line, at - starts[line - 1] + 1

    return [
        _Token(found[0], Span(*place(found.start()), *place(found.end() - 1)))
        for found in pattern.finditer(text)
    ]


def _by_line(tokens: Sequence[_Token]) -> list[list[_Token]]:
    lines: dict[int, list[_Token]] = {}
    for token in tokens:
        lines.setdefault(token.span.line, []).append(token)
    return list(lines.values())


class _Map:
    """Pairs the tokens of compiled SQL with those of the file: whole lines first, and then what is left of them."""

    def __init__(self, sql: str, code: str) -> None:
        self._tokens = _tokens(sql, _TOKEN)
        self._places: dict[Span, Span] = {}
        own = [token for token in _tokens(code, _FILE_TOKEN) if not token.text.startswith(("{#", "{%"))]
        compiled, written = _by_line(self._tokens), _by_line(own)
        texts = [[tuple(token.text for token in line) for line in lines] for lines in (compiled, written)]
        for _, start, end, other_start, other_end in SequenceMatcher(None, texts[0], texts[1]).get_opcodes():
            self._pair(
                [token for line in compiled[start:end] for token in line],
                [token for line in written[other_start:other_end] for token in line],
            )

    def _pair(self, compiled: Sequence[_Token], written: Sequence[_Token]) -> None:
        texts = [token.text for token in compiled], [token.text for token in written]
        runs: Sequence[tuple[str, int, int, int, int]] = ()
        if texts[0] == texts[1]:
            runs = [("equal", 0, len(compiled), 0, len(written))]
        elif len(compiled) * len(written) <= _MAX_PAIRS:
            runs = SequenceMatcher(None, *texts, autojunk=False).get_opcodes()
        for kind, start, end, other_start, other_end in runs:
            others = written[other_start:other_end]
            if kind == "equal":
                self._places |= {a.span: b.span for a, b in zip(compiled[start:end], others, strict=True)}
            elif len(others) == 1 and others[0].text.startswith("{{"):
                self._places |= dict.fromkeys((token.span for token in compiled[start:end]), others[0].span)

    def span(self, span: Span) -> Span | None:
        """Return where a span of the SQL is in the file. What a tag gave is at that tag."""
        start, end = (span.line, span.column), (span.end_line, span.end_column)
        within = [
            token.span
            for token in self._tokens
            if start <= (token.span.end_line, token.span.end_column)
            and (token.span.line, token.span.column) <= end
        ]
        if not within or not (first := self._places.get(within[0])):
            return None
        last = max(first, self._places.get(within[-1], first))
        return Span(first.line, first.column, last.end_line, last.end_column)
