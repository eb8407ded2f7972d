"""Renders a hook or a model in dbt's context: `this`, `ref`, `source`, the project's macros and `run_query`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from headwater.importers.dbt.jinja.interpreter import Choices, Function, Interpreter, MacroText, Variables
from headwater.importers.dbt.jinja.syntax import Unrenderable
from headwater.importers.dbt.jinja.values import Relation, Unknown, is_scalar, text_of
from headwater.importers.dbt.project import Macro, Node, Project

_MAX_PATHS = 64
_CALLED = re.compile(r"""dispatch\s*\(\s*["'](\w+)|\b(\w+)\s*\(""")
_SETTINGS = frozenset(
    {"env_var", "invocation_id", "run_started_at", "dbt_version", "project_name", "thread_id", "modules"}
    | {"flags", "invocation_args_dict", "dbt_metadata_envs", "local_md5", "should_full_refresh"}
)
_ONLY_KNOWN_IN_A_RUN = frozenset(
    {"results", "schemas", "database_schemas", "graph", "model", "selected_resources", "builtins", "context"}
)
# Functions that run no SQL, or only ask the database what exists.
_READ_NO_DATA = frozenset(
    {"fromjson", "tojson", "fromyaml", "toyaml", "zip", "set", "range", "load_result", "load_relation"}
    | {"load_cached_relation", "get_columns_in_relation", "check_schema_exists", "function"}
    | {"list_schemas", "list_relations_without_caching", "get_missing_columns", "already_exists"}
)
_GIVE_NOTHING = frozenset(
    {
        "drop_relation",
        "truncate_relation",
        "log",
        "print",
        "create_schema",
        "commit",
        "warn",
        "raise_compiler_error",
    }
)
_NOTHING = Function(lambda arguments, named: "")
_ANYTHING = Function(lambda arguments, named: Unknown.OTHER)


@dataclass
class Rendering:
    """What a template gives on all paths through it. Unknown values stand in the texts as words."""

    outputs: dict[str, None] = field(default_factory=dict)
    queries: dict[str, None] = field(default_factory=dict)
    """The SQL that it runs while it is rendered."""
    hints: dict[str, None] = field(default_factory=dict)
    """Texts that may name what the unknown parts touch."""
    is_whole: bool = True
    """Whether every path was followed to its end."""


class Renderer:
    """`relation_of` gives the relation of a node, by its unique id."""

    def __init__(self, project: Project, relation_of: Callable[[str], Relation]) -> None:
        self._project, self._relation_of = project, relation_of
        self._packages: dict[str, dict[object, object]] = {}
        self._macros: dict[str, MacroText] = {}
        for macro in sorted(project.macros.values(), key=lambda macro: macro.is_built_in, reverse=True):
            for package in (macro.package, *(["dbt"] if macro.is_built_in else [])):
                self._packages.setdefault(package, {Unknown: Unknown.UNDEFINED})[macro.name] = MacroText(
                    macro.text
                )
            self._macros[macro.name] = MacroText(macro.text)
        self._namesakes: dict[str, list[Macro]] = {}
        for macro in project.macros.values():
            if not macro.is_built_in:
                self._namesakes.setdefault(macro.name.rpartition("__")[2], []).append(macro)
        self._by_name: dict[tuple[str, str], list[str]] = {}
        for key, node in project.nodes.items():
            if node.ref_name:
                self._by_name.setdefault((node.source_name, node.ref_name), []).append(key)
        built = [node for node in project.nodes.values() if node.is_built or node.is_operation]
        self._target: dict[object, object] = {Unknown: Unknown.SETTING}
        if project.adapter:
            self._target["type"] = project.adapter
        if len(databases := {node.database for node in built if not node.has_own_database}) == 1:
            self._target |= dict.fromkeys(("database", "project", "dbname"), databases.pop())
        if len(schemas := {node.schema for node in built if not node.has_own_schema}) == 1:
            self._target |= dict.fromkeys(("schema", "dataset"), schemas.pop())

    def render(self, template: str, key: str, incremental: bool | Unknown = Unknown.OTHER) -> Rendering:
        """Render a template of the node `key`. `incremental` is the answer of `is_incremental()`."""
        rendering, choices = Rendering(), Choices()
        for _ in range(_MAX_PATHS):
            self._follow(template, key, incremental, choices, rendering)
            if rendering.is_whole and not choices.next_path():
                return rendering
            if not rendering.is_whole:
                break
        sources = dict.fromkeys([template, *(macro.text for macro in self.macros_of(template))])
        return replace(rendering, hints=rendering.hints | sources, is_whole=False)

    def macros_of(self, template: str) -> list[Macro]:
        """Return the macros that a template may call, directly or not, apart from dbt's own."""
        found: dict[Macro, None] = {}
        waiting = [template]
        while waiting:
            for name in dict.fromkeys(_CALLED.findall(waiting.pop())):
                fresh = [
                    macro
                    for macro in self._namesakes.get("".join(name).rpartition("__")[2], ())
                    if macro not in found
                ]
                found |= dict.fromkeys(fresh)
                waiting += (macro.text for macro in fresh)
        return list(found)

    def _follow(
        self, template: str, key: str, incremental: bool | Unknown, choices: Choices, rendering: Rendering
    ) -> None:
        node = self._project.nodes[key]

        def relation(source: object, name: object, version: object = None) -> object:
            found = self._find(node, source, name, version)
            rendering.hints[text_of(found or name)] = None
            return found or Unknown.OTHER

        def run(arguments: list[Any], named: Variables) -> Unknown:
            interpreter.queries += map(text_of, [*arguments, *named.values()][:1])
            return Unknown.OTHER

        adapter: dict[object, object] = {Unknown: Unknown.UNDEFINED, "execute": Function(run)}
        adapter |= dict.fromkeys(_READ_NO_DATA, _ANYTHING) | dict.fromkeys(_GIVE_NOTHING, _NOTHING)
        adapter |= {"dispatch": Function(self._dispatch), "quote": Function(_first), "type": _ANYTHING}
        adapter["get_relation"] = Function(_relation)
        context: Variables = {
            "this": self._relation_of(key),
            "ref": Function(
                lambda given, named: relation("", _last(given), named.get("v", named.get("version")))
            ),
            "source": Function(
                lambda given, named: relation(_first(given, named), _last([*given, *named.values()]))
            ),
            "target": dict(self._target),
            "execute": True,
            "is_incremental": Function(lambda given, named: incremental if node.is_incremental else False),
            "run_query": Function(run),
            "adapter": adapter,
            "api": {"Relation": {"create": Function(_relation)}},
            "var": Function(_variable),
            "exceptions": {Unknown: _NOTHING},
            **dict.fromkeys(("namespace", "dict"), Function(lambda given, named: dict(named))),
        }

        def look_up(name: str) -> object:
            return context[name] if name in context else self._global(name, node)

        interpreter = Interpreter(look_up, choices)
        try:
            rendering.outputs[interpreter.render(template)] = None
        except (Unrenderable, RecursionError):
            rendering.is_whole = False
        rendering.queries |= dict.fromkeys(interpreter.queries)
        rendering.hints |= dict.fromkeys(interpreter.hints)

    def _global(self, name: str, node: Node) -> object:
        if name in _SETTINGS:
            return Unknown.SETTING
        if name in _ONLY_KNOWN_IN_A_RUN:
            return Unknown.OTHER
        if name == "config":
            return _NOTHING
        for package in (node.package, self._project.name):
            if name in self._packages.get(package, ()):
                return self._packages[package][name]
        if name in _READ_NO_DATA or name in _GIVE_NOTHING:
            return _ANYTHING if name in _READ_NO_DATA else _NOTHING
        return self._packages.get(name) or self._macros.get(name, Unknown.UNDEFINED)

    def _dispatch(self, arguments: list[Any], named: Variables) -> object:
        """Return the macro that `adapter.dispatch` picks: the adapter's own, else the default."""
        name = text_of(named.get("macro_name") or _first(arguments, named))
        namespace = named.get("macro_namespace") or (arguments[1] if len(arguments) > 1 else "")
        own = self._packages.get(text_of(namespace)) or self._packages.get(self._project.name, {})
        names = [f"{prefix}__{name}" for prefix in (self._project.adapter, "default")]
        found = (macros[name] for macros in (own, self._macros) for name in names if name in macros)
        return next(found, Unknown.UNDEFINED)

    def _find(self, node: Node, source: object, name: object, version: object) -> Relation | None:
        """Return the relation of a `ref` or `source`. Among namesakes, the node's parents come first."""
        keys = self._by_name.get((text_of(source), text_of(name)), [])
        if version is not None:
            keys = [key for key in keys if key.endswith(f".v{text_of(version)}")]
        keys = [key for key in keys if key in node.parents] or keys
        return self._relation_of(keys[0]) if len(keys) == 1 else None


def _first(arguments: Sequence[object], named: Variables) -> object:
    return next(iter((*arguments, *named.values())), Unknown.OTHER)


def _relation(arguments: list[Any], named: Variables) -> Relation:
    names = ("database", "schema", "identifier")
    given = dict(zip(names, arguments, strict=False)) | named
    parts = [text_of(given.get(name) or "") for name in names]
    return Relation(".".join(filter(None, parts)), *parts)


def _last(arguments: Sequence[object]) -> object:
    return arguments[-1] if arguments else Unknown.OTHER


def _variable(arguments: list[Any], named: Variables) -> object:
    """A manifest does not hold the values of variables. One whose default is a list may name columns."""
    return Unknown.SETTING if all(map(is_scalar, (*arguments, *named.values()))) else Unknown.OTHER
