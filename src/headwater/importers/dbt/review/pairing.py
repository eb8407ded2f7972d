"""Two dbt projects side by side: which nodes differ, and which those may reach.

Only these get the costly work, so a small change to a large project stays cheap.
"""

from collections import defaultdict
from dataclasses import replace

from headwater.importers.dbt.project import NodeKind, Project
from headwater.importers.dbt.review import seeds
from headwater.importers.dbt.review.differences import (
    edited_macros,
    is_edited,
    reached,
    readers,
    templates_of,
)
from headwater.importers.dbt.review.influences import Influence, Jinja
from headwater.importers.dbt.review.projects import comparable
from headwater.importers.dbt.review.queries import UNEXPLAINED, Aligned, Queries, align
from headwater.importers.dbt.review.staleness import has_old_file, has_old_sql
from headwater.importers.dbt.review.variables import compare_variables
from headwater.model.errors import HeadwaterError
from headwater.model.wording import plural

_MAX_LISTED = 3


class Pairing:
    def __init__(self, base: Project, head: Project, namespace: str) -> None:
        if base.name != head.name and base.nodes.keys().isdisjoint(head.nodes) and base.nodes and head.nodes:
            raise HeadwaterError(
                f"The manifests are of two dbt projects, {base.name} and {head.name}, so their models cannot be "
                "matched. Give two manifests of one project."
            )
        self.base, self.head = (Jinja(project, namespace) for project in comparable(base, head))
        self._shared = [key for key in self.head.project.nodes if key in self.base.project.nodes]
        self._uncompiled = [key for key in self._shared if has_old_sql(key, self.base, self.head)]
        if self._uncompiled:
            nodes = self.head.project.nodes
            files = {key: replace(nodes[key], sql=None) for key in self._uncompiled}
            self.head = Jinja(replace(self.head.project, nodes={**nodes, **files}), namespace)
        self._patched: set[str] = set()
        """The nodes whose compiled SQL was edited, and whose file was not."""
        self._before, self._after = self.base.project.nodes, self.head.project.nodes
        self.variables, self.macros = compare_variables(base, head), edited_macros(base, head)
        keys = self._before.keys() | self._after.keys()
        self.edited = {key for key in keys if is_edited(key, self.base, self.head, self.macros)}
        """The nodes that are new or gone, or whose own definition differs."""
        self.differing = self.edited | self._differing_data() | self._differing_sql()
        """Also those that differ through a variable, or for an unknown reason."""
        self.readers = readers(self.base.project, self.head.project) if self.differing else {}
        self._downstream = reached(
            {key for start in self.differing for key in self.readers.get(start, ())}, self.readers
        )
        self.reached = self.differing | self._downstream
        inputs = defaultdict(list)
        for key, others in self.readers.items():
            for reader in others:
                inputs[reader].append(key)
        self.upstream = reached(self.reached, inputs)
        """The nodes whose columns may be needed to follow the change."""

    def _influence(self, key: str) -> Influence:
        return self.head.influence(key, [self._after[key].raw_sql])

    def _differing_data(self) -> set[str]:
        """Return the seeds and sources that may differ although their definitions do not."""
        found = set()
        for key in self._shared:
            old, new = self._before[key], self._after[key]
            if new.kind is NodeKind.SEED and not seeds.has_checksum(new):
                before, after = seeds.seed_sides(key, self.base.project, self.head.project, "")
            elif new.kind is NodeKind.SOURCE:
                before, after = seeds.source_sides(key, old, new, "")
            else:
                continue
            found |= {key} if before != after else set()
        return found

    def _differing_sql(self) -> set[str]:
        """Return the nodes that were not edited, and whose SQL differs by more than the target and the run explain."""
        found = set()
        for key in self._shared:
            old, new = self._before[key], self._after[key]
            if (
                not (new.is_built and new.language == old.language == "sql" and old.sql and new.sql)
                or old.sql == new.sql
            ):
                continue
            influence = self._influence(key)
            if has_old_file(old, new):
                self._patched.add(key)
                found.add(key)
            elif influence.variables or self.macros or not influence.by_environment:
                aligned = align(key, self.base, self.head, self.variables, self.macros, inputs_differ=False)
                found |= {key} if _differs(aligned, influence) else set()
        for key in self._shared if self.variables.changed else ():
            node = self._after[key]
            if self.variables.have_changed(self.head.influence(key, templates_of(node)).variables):
                found.add(key)
        return found

    def needs_alignment(self, key: str) -> bool:
        """Whether a model that was not edited needs more than its compiled SQL."""
        is_compiled = self._before[key].sql or self._after[key].sql
        return key in self.reached or (key in self.upstream and not is_compiled)

    def aligned(self, key: str) -> Aligned:
        """Return the SQL of one of the head's models on both sides."""
        old, new = self._before.get(key), self._after[key]
        sides = [(self.head, new), *([(self.base, old)] if old else [])]
        varies = key not in self._patched and any(self._varies(key, side) for side, _ in sides)
        if new.sql and (old is None or old.sql) and not varies:
            return Aligned(Queries(old.sql if old else None), Queries(new.sql))
        base = self.base if old else None
        found = align(
            key, base, self.head, self.variables, self.macros, key in self._downstream and old is not None
        )
        if found.doubt == UNEXPLAINED and old and key not in self.differing:
            # Nothing but the target and the run has a say in its SQL.
            return Aligned(Queries(old.sql), Queries(old.sql))
        return found

    def has_stale_answers(self, key: str) -> bool:
        """Whether a model's Jinja asks the warehouse about inputs that may have changed since it was asked."""
        if key not in self._downstream or not self._influence(key).by_warehouse:
            return False
        changed = (
            parent for parent in self._after[key].parents if parent in self.reached and parent in self._after
        )
        models = [
            self._after[other] for other in (key, *changed) if self._after[other].kind is NodeKind.MODEL
        ]
        # dbt notes the path of what it has run.
        return not all(model.entry.get("build_path") or model.materialized == "ephemeral" for model in models)

    @staticmethod
    def _varies(key: str, side: Jinja) -> bool:
        influence = side.influence(key, [side.project.nodes[key].raw_sql])
        return influence.by_environment or bool(influence.variables)

    def notices(self) -> list[str]:
        """Tell what may have changed without showing in the manifests."""
        nodes, found = self._after, []
        if self._uncompiled:
            found.append(
                f"The head's compiled SQL of {_listed([nodes[key].ref_name for key in self._uncompiled])} is older "
                "than the edit, so it was not used. Run `dbt compile`."
            )
        large = [
            nodes[key].ref_name
            for key in self._shared
            if nodes[key].kind is NodeKind.SEED
            and not seeds.can_compare(self.base.project, self.head.project, key)
        ]
        if large:
            found.append(
                f"dbt keeps no checksum of seeds over 1 MB, so a change to {_listed(large)} would not be seen. Leave "
                "each manifest in its own project's folder."
            )
        hidden = [
            nodes[key].ref_name
            for key in ([] if self.variables.are_compared else self._shared)
            if nodes[key].is_built
            and (nodes[key].is_incremental or not (nodes[key].sql and self._before[key].sql))
            and self._influence(key).variables
        ]
        if hidden:
            found.append(
                f"Manifests hold no values of variables, so a changed one may not be seen in {_listed(hidden)}. "
                "Leave each manifest in its own project's folder."
            )
        return found


def _differs(aligned: Aligned, influence: Influence) -> bool:
    if aligned.doubt == UNEXPLAINED:
        return bool(influence.variables)
    return bool(aligned.doubt) or aligned.base != aligned.head


def _listed(names: list[str]) -> str:
    rest = len(names) - _MAX_LISTED
    return ", ".join(sorted(names)[:_MAX_LISTED]) + (f" and {plural(rest, 'other')}" if rest > 0 else "")
