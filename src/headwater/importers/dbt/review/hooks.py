"""The hooks of a node, or one of the project's own, as definitions."""

import re
from dataclasses import dataclass, field, replace

from headwater.analysis.tokens import sentences
from headwater.importers.dbt.findings import Findings
from headwater.importers.dbt.hooks import Hooks, moves_no_data
from headwater.importers.dbt.jinja.values import UNKNOWN_MARK
from headwater.importers.dbt.review.consumers import mentions, naming
from headwater.importers.dbt.review.influences import Influence, Jinja
from headwater.importers.dbt.review.variables import Variables
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import BlindSpot
from headwater.model.review.definitions import Definition

HOOKS = " (hooks)"
"""Ends the key and the origin of a node's hooks."""
_UNRENDERED = (
    "A hook cannot be rendered in full from the manifest, so what it does is not known. Check it by hand."
)
_SESSION = "A hook sets something for the session, and that may change what queries give. Check it by hand."

# These match the words of a statement, each followed by a space.
_SETS_SESSION = re.compile(r"(SET|USE|ALTER SESSION) (?!.*QUERY_TAG)")
_CHANGES_TABLE = re.compile(
    r"(TRUNCATE|DROP|INSERT|CREATE( OR REPLACE)? TABLE"
    r"|ALTER TABLE .* (ADD|DROP)(?! (CONSTRAINT|PRIMARY|FOREIGN|UNIQUE|ROW|SEARCH) )|ALTER TABLE .* TYPE) "
)
_MAY_NAME_COLUMNS = re.compile(r"(CREATE .*(INDEX|STATISTICS)|ALTER|COMMENT|OPTIMIZE) ")
_MARK = re.compile(rf"(?i){UNKNOWN_MARK}[a-z]+")


@dataclass
class _Statements:
    """The statements of some hooks, by what they do. Grants and the like are left out."""

    changing: list[str] = field(default_factory=list)
    session: list[str] = field(default_factory=list)
    naming: list[str] = field(default_factory=list)
    """Those that change no data, and fail without the columns that they name."""
    unknown: list[str] = field(default_factory=list)
    """Those that could not be rendered, with texts that may name what they touch."""


class SideHooks:
    def __init__(self, side: Jinja) -> None:
        self._side = side
        self._hooks = Hooks(side.project, side.relations, side.renderer, Findings(side.project.name))

    def _templates(self, key: str) -> tuple[str, ...]:
        node = self._side.project.nodes.get(key)
        if node is None:
            return ()
        return (node.raw_sql,) if node.is_operation else (*node.pre_hooks, *node.post_hooks)

    def influence(self, key: str) -> Influence | None:
        return self._side.influence(key, templates) if (templates := self._templates(key)) else None

    def prelude(self, key: str, sql: str) -> str:
        """Return the statements of a model's pre-hooks that make the temporary tables which it reads."""
        templates = self._side.project.nodes[key].pre_hooks
        made = self._hooks.render(key, templates).temporaries_of(sql) if templates else ()
        return "".join(f"{statement}\n;\n" for statement in made)

    def statements(self, key: str) -> _Statements:
        rendered = self._hooks.render(key, self._templates(key))
        found = _Statements(unknown=[*rendered.unknown, *rendered.hints] if rendered.unknown else [])
        for sql in (*rendered.plain, *rendered.inert):
            for tokens in sentences(sql, self._side.relations.rules):
                statement, keys = (
                    sql[tokens[0].start : tokens[-1].end],
                    "".join(f"{token.key} " for token in tokens),
                )
                if not moves_no_data(tokens) or (_CHANGES_TABLE.match(keys) and sql in rendered.plain):
                    found.changing.append(statement)
                elif _SETS_SESSION.match(keys):
                    found.session.append(statement)
                elif _MAY_NAME_COLUMNS.match(keys):
                    found.naming.append(statement)
        return found

    def definitions(self, key: str, statements: _Statements) -> list[Definition]:
        relations, node, found = self._side.relations, self._side.project.nodes.get(key), []
        if node and statements.changing:
            # Unknown values are left only within strings, such as the name of a file.
            script = relations.script(_MARK.sub("*", "\n;\n".join(statements.changing)), node)
            found.append(Definition(key + HOOKS, replace(script, origin=script.origin + HOOKS)))
        named = tuple(
            name for sql in statements.naming for name in mentions(relations.datasets_in([sql]), [sql])
        )
        possible = mentions(relations.datasets_in(statements.unknown), statements.unknown)
        if node and (named or possible):
            holder = AssetName(
                AssetKind.PIPELINE, relations.namespace, f"the hooks of {node.ref_name or node.name}"
            )
            derivation = naming(holder, named, (BlindSpot(_UNRENDERED, possible),) if possible else ())
            check = Definition(f"{key} names in hooks", None, holder, is_check=True, file=node.file)
            found.append(replace(check, derivations=(derivation,)))
        return found


def hook_sides(
    key: str, base: SideHooks, head: SideHooks, variables: Variables
) -> tuple[list[Definition], list[Definition], str | None]:
    """Return the definitions of a node's hooks on both sides, and a doubt if an edit to them cannot be followed."""
    old, new = base.influence(key), head.influence(key)
    if not (old or new):
        return [], [], None
    before, after, doubt = base.statements(key), head.statements(key), None
    if not (old and new) or old.identity != new.identity or variables.have_changed(new.variables):
        # The rendered SQL has all branches one after another, and a stand-in for each variable.
        hides = any(own.variables or own.by_target or "{if " in own.identity for own in (old, new) if own)
        if before.unknown or after.unknown or (hides and (before.changing or after.changing)):
            doubt = _UNRENDERED
        elif before.session != after.session or (hides and after.session):
            doubt = _SESSION
    return base.definitions(key, before), head.definitions(key, after), doubt
