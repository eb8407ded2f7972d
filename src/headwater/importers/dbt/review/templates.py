"""Lays a model's file over its compiled SQL, to learn which branches dbt took and what each tag gave."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from headwater.importers.dbt.jinja.syntax import Tag, Unrenderable, parse_template
from headwater.importers.dbt.jinja.values import is_known
from headwater.importers.dbt.review.influences import Influence, Jinja, code_of
from headwater.model.catalog.names import words

INCREMENTAL = "is_incremental()"
"""The key of that condition among the answers."""

_MAX_PATHS = 256
_INCREMENTAL = re.compile(r"(not\s+)?\(?\s*(dbt\.)?is_incremental\s*\(\s*\)\s*\)?")
_RELATION = re.compile(r"(ref|source)\s*\([^()]*\)|this")
_CONFIG = re.compile(r"config\s*\(")
_DEFINED = re.compile(
    r"\b(?:set|macro) ([\w, ]+)|(\w+)[\w.\[\]'\"]*\.(?:append|extend|update|pop|add|insert|remove)\b"
)


@dataclass(eq=False)
class Hole:
    """A tag or block whose text only dbt knows, unless it is `fixed`."""

    source: str
    """Its Jinja, after the tags that set the names which it uses."""
    influence: Influence
    fixed: str | None = None
    is_statement: bool = False
    """Whether it only sets names or runs a query."""


@dataclass(eq=False)
class Branch:
    parts: list["Part"]
    identity: str
    """Stands for its condition and all that is within it."""
    variables: frozenset[str]
    source: str


@dataclass(eq=False)
class Fork:
    """A condition that another target, run or variable may answer otherwise."""

    key: str
    influence: Influence
    branches: dict[bool, Branch]


Part = str | Hole | Fork


@dataclass
class Reading:
    """What one compilation made of a template."""

    answers: dict[str, bool] = field(default_factory=dict)
    texts: dict[Hole, str] = field(default_factory=dict)
    certain: dict[str, str] = field(default_factory=dict)
    """The texts by the identity of their holes, where there is no doubt about where they start and end."""


def all_parts(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        if isinstance(part, Fork):
            for branch in part.branches.values():
                yield from all_parts(branch.parts)


def _written(parts: Sequence[Tag | str]) -> str:
    """Return the text of some parsed Jinja, with the same meaning."""

    def text(tag: Tag) -> str:
        if not tag.name:
            return f"{{{{ {tag.text} }}}}"
        inner = "".join(map(text, tag.others))
        end = f"{{% end{tag.name} %}}" if tag.body and tag.name not in ("elif", "else") else ""
        return f"{{% {tag.name} {tag.text} %}}{_written(tag.body)}{inner}{end}"

    return "".join(part if isinstance(part, str) else text(part) for part in parts)


def _has_text(parts: Sequence[Tag | str]) -> bool:
    return any(
        part.strip()
        if isinstance(part, str)
        else part.name == "if" and any(_has_text(branch.body) for branch in (part, *part.others))
        for part in parts
    )


class Template:
    """The file of the node `key`, cut into text, holes and forks."""

    def __init__(self, key: str, jinja: Jinja) -> None:
        self._key, self._jinja = key, jinja
        self.node = jinja.project.nodes[key]
        self._definers: list[tuple[set[str], str]] = []
        self.is_misfit = False
        """Whether no way through the file gives its compiled SQL."""
        try:
            body = parse_template(self.node.raw_sql.replace("\r\n", "\n"))
            self.parts = self._parts(body)
            self.reading = self._read()
        except (Unrenderable, RecursionError):
            self.make_opaque()

    def make_opaque(self) -> None:
        """Take the whole file as one hole."""
        hole = Hole(self.node.raw_sql, self._jinja.influence(self._key, [self.node.raw_sql]))
        self.parts = [hole]
        self.reading = (_fit([hole], self.node.sql) if self.node.sql else None) or Reading()

    @property
    def is_opaque(self) -> bool:
        return len(self.parts) == 1 and isinstance(self.parts[0], Hole)

    def _parts(self, body: Sequence[Tag | str]) -> list[Part]:
        parts: list[Part] = []
        for piece in body:
            if isinstance(piece, str):
                parts.append(piece)
                continue
            source = _written([piece])
            known = len(self._definers)
            parts.append(
                (piece.name == "if" and self._fork([piece, *piece.others])) or self._hole(piece, source)
            )
            if names := words(" ".join(map("".join, _DEFINED.findall(code_of(source))))) - {""}:
                # What is set within a branch depends on its condition too.
                self._definers[known:] = [(names, source)]
        return parts

    def _with_definers(self, source: str) -> list[str]:
        """Return some Jinja after the tags that set the names which it uses."""
        found, used = [source], words(code_of(source))
        for names, definer in reversed(self._definers):
            if not names.isdisjoint(used):
                found.insert(0, definer)
                used |= words(code_of(definer))
        return found

    def _hole(self, tag: Tag, source: str) -> Hole:
        sources = self._with_definers(source)
        is_statement = tag.name in ("set", "do", "macro")
        hole = Hole("\0".join(sources), self._jinja.influence(self._key, sources), None, is_statement)
        if is_statement or (not tag.name and _CONFIG.match(tag.text)):
            hole.fixed = ""
        elif not tag.name and _RELATION.fullmatch(tag.text):
            hole.fixed = text if (text := self.rendered(hole)) and is_known(text) else None
        return hole

    def rendered(self, hole: Hole, incremental: bool = False) -> str | None:
        """Return what a hole gives without dbt, with marks for unknown values. None if there are several ways."""
        rendering = self._jinja.renderer.render(hole.source, self._key, incremental)
        texts = {text.rpartition("\0")[2] for text in rendering.outputs}
        return texts.pop() if rendering.is_whole and len(texts) == 1 else None

    def _fork(self, branches: Sequence[Tag]) -> Fork | None:
        first, others = branches[0], branches[1:]
        influence = self._jinja.influence(self._key, self._with_definers(f"{{{{ {first.text} }}}}"))
        if not (influence.by_environment or influence.variables):
            return None
        otherwise: list[Tag | str] = others[0].body if others else []
        if others and others[0].name == "elif":
            otherwise = [Tag("if", others[0].text, others[0].body, list(others[1:]))]
        bodies = {True: first.body, False: otherwise}
        # Only text shows which branch was taken.
        if not any(map(_has_text, bodies.values())) or any(
            not _has_text(body) and _written(body).strip() for body in bodies.values()
        ):
            return None
        key = influence.identity
        if incremental := _INCREMENTAL.fullmatch(first.text):
            key, bodies = (
                INCREMENTAL,
                {answer != bool(incremental[1]): body for answer, body in bodies.items()},
            )
        found = {}
        for answer, body in bodies.items():
            within = self._jinja.influence(self._key, self._with_definers(_written(body)))
            found[answer] = Branch(
                self._parts(body), f"{key}\n{answer}\n{within.identity}", within.variables, _written(body)
            )
        return Fork(key, influence, found)

    def _read(self) -> Reading:
        if not self.node.sql:
            return Reading()
        start = {} if self.node.is_incremental else {INCREMENTAL: False}
        paths = list(islice(_paths(self.parts, start), _MAX_PATHS + 1))
        fitting = []
        for answers, parts in paths if len(paths) <= _MAX_PATHS else ():
            if reading := _fit(parts, self.node.sql):
                reading.answers = answers
                fitting.append((sum(map(len, reading.texts.values())), reading))
        self.is_misfit = not fitting and len(paths) <= _MAX_PATHS
        # The path that leaves the least to its holes explains the SQL best.
        fitting.sort(key=lambda pair: pair[0])
        if not fitting or (len(fitting) > 1 and fitting[0][0] == fitting[1][0]):
            raise Unrenderable
        return fitting[0][1]


def _paths(
    parts: Sequence[Part], answers: dict[str, bool]
) -> Iterator[tuple[dict[str, bool], list[str | Hole]]]:
    """Yield each way to answer the forks, and the parts that it leaves."""
    passed: list[str | Hole] = []
    for index, part in enumerate(parts):
        if isinstance(part, Fork):
            for answer in [answers[part.key]] if part.key in answers else (True, False):
                rest = [*part.branches[answer].parts, *parts[index + 1 :]]
                for chosen, tail in _paths(rest, answers | {part.key: answer}):
                    yield chosen, passed + tail
            return
        passed.append(part)
    yield answers, passed


def _fit(parts: Sequence[str | Hole], sql: str) -> Reading | None:
    """Return what each hole must give for the parts to add up to the SQL, or None if they cannot."""
    texts, holes = [""], []
    for part in parts:
        if isinstance(part, Hole) and part.fixed is None:
            holes.append(part)
            texts.append("")
        else:
            texts[-1] += part if isinstance(part, str) else part.fixed or ""
    if not holes:
        return Reading() if texts[0].strip() == sql.strip() else None
    first, *middle, last = texts
    end = len(sql) - len(last)
    if not (sql.startswith(first) and sql.endswith(last) and len(first) <= end):
        return None
    earliest, at = [], len(first)
    for text in middle:
        if (found := sql.find(text, at, end)) < 0:
            return None
        earliest.append(found)
        at = found + len(text)
    latest = [end]
    for text in reversed(middle):
        latest.insert(0, sql.rfind(text, len(first), latest[0]))

    def between(ends: Sequence[int]) -> list[str]:
        starts = [len(first), *(at + len(text) for at, text in zip(ends, middle, strict=False))]
        return [sql[start:stop] for start, stop in zip(starts, ends, strict=True)]

    reading, unsure = Reading(), set()
    for hole, text, other in zip(holes, between([*earliest, end]), between(latest), strict=True):
        reading.texts[hole], identity = text, hole.influence.identity
        if text.strip() != other.strip() or reading.certain.setdefault(identity, text) != text:
            unsure.add(identity)
    reading.certain = {identity: text for identity, text in reading.certain.items() if identity not in unsure}
    return reading
