"""What decides the text that a piece of Jinja gives, apart from the Jinja itself."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from headwater.importers.dbt.jinja.rendering import Renderer
from headwater.importers.dbt.jinja.syntax import Tag, Unrenderable, pieces
from headwater.importers.dbt.project import Macro, Project
from headwater.importers.dbt.review.projects import relations_of
from headwater.model.catalog.names import words

ANY_VARIABLE = ""
"""Stands for a variable whose name is computed, and for the settings that Jinja reads through `config` or `graph`."""

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""", re.S)
_TARGET = re.compile(
    r"(?<![\w.])target\b(?!\s*\.\s*(type|schema|database|dataset|project)\b)"
    r"|\b(is_incremental|env_var|flags|should_full_refresh|get_relation|load_relation|load_cached_relation)\b"
)
_PLACE = re.compile(r"(?<![\w.])(target\s*\.\s*(?!type)\w|this\b)|\.(schema|database)\b|\bfunction\s*\(")
_RUN = re.compile(r"\b(run_started_at|invocation_\w+|thread_id|dbt_version|selected_resources|datetime)\b")
_WAREHOUSE = re.compile(r"\b(run_query|statement|get_columns_in_\w+|adapter\s*\.\s*execute)\s*\(")
_VARIABLE = re.compile(r"""\bvar\s*\(\s*(?:["']([^"']*)["']\s*[,)])?""")
_PROJECT = re.compile(r"(?<![\w.])(config\s*\.|model\s*\.\s*(?!name\b|batch\b)\w|graph\s*[.\[])")
_COMMENT_OR_STRING = re.compile(r"--[^\n]*|/\*.*?\*/|'[^']*'", re.S)
_NAMES_NO_COLUMN = re.compile(r"\b(ref|source|var|env_var)\s*\([^()]*\)|^config\b.*", re.S)
_CONDITION = re.compile(r"\b(?:el)?if\b(.*)")


@dataclass(frozen=True, slots=True)
class Influence:
    identity: str
    """Is equal on both sides if the Jinja is, with all that it calls and the relations that it names."""
    by_target: bool
    """Whether it may give quite other text for another target, or on an incremental run."""
    by_run: bool
    """Whether it holds the time of the run, the name of the target's schema, or the like."""
    by_warehouse: bool
    """Whether it asks the warehouse."""
    variables: frozenset[str]
    macros: tuple[Macro, ...]

    @property
    def by_environment(self) -> bool:
        return self.by_target or self.by_run or self.by_warehouse


@lru_cache(maxsize=4096)
def _read(text: str) -> tuple[str, str]:
    """Return a template without its comments and layout, and the code within its tags with a line for each."""
    try:
        parts = list(pieces(text))
    except Unrenderable:
        return text, text
    tags = [" ".join(f"{part.name} {part.text}".split()) for part in parts if isinstance(part, Tag)]
    whole = "".join(part if isinstance(part, str) else f"{{{part.name} {part.text}}}" for part in parts)
    return "\n".join(filter(None, map(str.strip, whole.splitlines()))), "\n".join(tags)


def code_of(text: str) -> str:
    return _read(text)[1]


def without_layout(text: str) -> str:
    return _read(text)[0]


def depends_on_target(text: str) -> bool:
    return bool(_TARGET.search(_STRING.sub("''", code_of(text))))


def sql_within(text: str) -> list[str]:
    """Return what may name columns in a template: its SQL, and the words that it gives to macros as strings."""
    try:
        parts = list(pieces(text))
    except Unrenderable:
        return [text]
    sql = _COMMENT_OR_STRING.sub(" ", " ".join(part for part in parts if isinstance(part, str)))
    calls = (_NAMES_NO_COLUMN.sub("", part.text) for part in parts if isinstance(part, Tag) and not part.name)
    return [sql, *(word for call in calls for word in re.findall(r"""["'](\w+)["']""", call))]


def branches_on_variable(text: str) -> bool:
    """Whether a template has a condition on a variable, or on a name that it sets to one."""
    code = code_of(text)
    names = {"var", *re.findall(r"(?m)^set (\w+).*\bvar\s*\(", code.casefold())}
    return any(not names.isdisjoint(words(condition)) for condition in _CONDITION.findall(code))


class Jinja:
    """The Jinja of one side. `project` is in the form that `comparable` gives."""

    def __init__(self, project: Project, namespace: str) -> None:
        self.project = project
        self.relations = relations_of(project, namespace)
        self.renderer = Renderer(project, self.relations.relation)
        self._macros: dict[str, tuple[Macro, ...]] = {}

    def macros(self, text: str) -> tuple[Macro, ...]:
        """Return the macros that a template may call, apart from dbt's own."""
        code = code_of(text)
        if code not in self._macros:
            found = self.renderer.macros_of(code)
            self._macros[code] = tuple(sorted(found, key=lambda macro: (macro.package, macro.name)))
        return self._macros[code]

    def influence(self, key: str, texts: Iterable[str]) -> Influence:
        """Return what decides some templates of the node `key`."""
        own = list(texts)
        macros = tuple(dict.fromkeys(macro for text in own for macro in self.macros(text)))
        every = [*own, *(macro.text for macro in macros)]
        code = "\n".join(map(code_of, every))
        bare, named, nodes = _STRING.sub("''", code), words(code), self.project.nodes
        parents = sorted(
            nodes[parent].name
            for parent in nodes[key].parents
            if parent in nodes and nodes[parent].ref_name.casefold() in named
        )
        return Influence(
            "\n".join([*map(without_layout, every), *parents]),
            by_target=bool(_TARGET.search(bare) or any(map(_PLACE.search, _conditions_on_target(bare)))),
            by_run=bool(_RUN.search(bare) or _PLACE.search(bare)),
            by_warehouse=bool(_WAREHOUSE.search(bare)),
            variables=frozenset(
                [*_VARIABLE.findall(code), *([ANY_VARIABLE] if _PROJECT.search(bare) else [])]
            ),
            macros=macros,
        )


def _conditions_on_target(code: str) -> list[str]:
    return [condition for condition in _CONDITION.findall(code) if "target" in condition]
