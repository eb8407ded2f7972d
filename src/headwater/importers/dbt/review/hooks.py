"""The hooks of a node, or one of the project's own, as definitions."""

from dataclasses import replace

from headwater.analysis.tokens import sentences
from headwater.importers.dbt.findings import Findings
from headwater.importers.dbt.hooks import Hooks, HookSql, moves_no_data
from headwater.importers.dbt.review.consumers import mentions, naming, subject_of
from headwater.importers.dbt.review.influences import Influence, Jinja
from headwater.importers.dbt.review.variables import Variables
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import BlindSpot
from headwater.model.review.definitions import Definition

HOOKS = " (hooks)"
"""Ends the key and the origin of a node's hooks."""
UNRENDERED = (
    "A hook cannot be rendered in full from the manifest, so what it does is not known. Check it by hand."
)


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

    def rendered(self, key: str) -> HookSql:
        """Return the hooks' SQL, without grants and the like, which cannot change or break anything."""
        found = self._hooks.render(key, self._templates(key))
        statements = [
            sql[tokens[0].start : tokens[-1].end]
            for sql in found.plain
            for tokens in sentences(sql, self._side.relations.rules)
            if tokens[0].key in ("TRUNCATE", "DROP", "INSERT") or not moves_no_data(tokens)
        ]
        return replace(found, plain=statements)

    def definitions(self, key: str, sql: HookSql) -> list[Definition]:
        side, found = self._side, []
        if sql.plain:
            node = side.project.nodes[key]
            script = side.relations.script("\n;\n".join(sql.plain), node)
            found.append(Definition(key + HOOKS, replace(script, origin=script.origin + HOOKS)))
        if sql.unknown:
            texts, target = [*sql.unknown, *sql.hints], subject_of(key, side)
            spot = BlindSpot(UNRENDERED, mentions(side.relations.datasets_in(texts), texts))
            holder = AssetName(AssetKind.PIPELINE, target.namespace, key)
            derivation = naming(holder, (), (spot,))
            file = side.project.nodes[key].file
            found.append(
                Definition(f"{key} unknown hooks", None, holder, derivations=(derivation,), file=file)
            )
        return found


def hook_sides(
    key: str, base: SideHooks, head: SideHooks, variables: Variables
) -> tuple[list[Definition], list[Definition], str | None]:
    """Return the definitions of a node's hooks on both sides, and a doubt if an edit to them cannot be followed."""
    old, new = base.influence(key), head.influence(key)
    if not (old or new):
        return [], [], None
    before, after = base.rendered(key), head.rendered(key)
    influences = [influence for influence in (old, new) if influence]
    edited = not (old and new) or old.identity != new.identity or variables.have_changed(new.variables)
    # The rendered SQL has all branches one after another, and a stand-in for each variable.
    hides = any(
        influence.variables or influence.by_target or "{if " in influence.identity for influence in influences
    )
    is_unclear = before.unknown or after.unknown or (hides and (before.plain or after.plain))
    return (
        base.definitions(key, before),
        head.definitions(key, after),
        UNRENDERED if edited and is_unclear else None,
    )
