"""Reading the `columnLineage` facet, in both of its encodings, and the `lineage` facet."""

from collections import defaultdict
from collections.abc import Callable

from headwater.formats.openlineage.shapes import items, name_in, part, text
from headwater.model.catalog.names import AssetKind, AssetName, check_name
from headwater.model.lineage.reports import ROW_FLOWS, ColumnFlow, Flow, Problem
from headwater.model.openlineage.events import Inputs, RowLineage
from headwater.model.syncs.tables import Json

Resolver = Callable[[AssetName], AssetName]
"""A function that gives the dataset that a name in a facet stands for."""

_DEPRECATED = {"IDENTITY": Flow.IDENTITY, "MASKED": Flow.TRANSFORMATION}


def not_understood(facet: str, cause: str) -> Problem:
    return Problem(
        f"The event's `{facet}` facet is not understood in full: {cause}. "
        "Have the job send it as the OpenLineage specification describes."
    )


class _InputCollector:
    """Collects the inputs of one target from the facets that list them."""

    def __init__(self, facet: str, resolve: Resolver | None, job: AssetName | None = None) -> None:
        self._facet, self._resolve, self._job = facet, resolve, job
        self._assets: set[AssetName] = set()
        self._flows: dict[tuple[AssetName, str, str], set[Flow]] = defaultdict(set)
        self._expressions: dict[tuple[AssetName, str, str], str] = {}
        self._without_inputs: set[str] = set()
        self._faults: set[str] = set()
        self._rows = RowLineage.UNSTATED

    def objects(self, holder: Json, key: str) -> list[Json]:
        """Return the objects in the array under `key`, and note a fault if anything else is there."""
        found, given = items(holder, key), part(holder, key)
        if given is not None and found != given:
            self._faults.add(f"`{key}` is not an array of objects")
        return found

    def expect(self, holder: Json, *keys: str) -> None:
        """Note a fault unless `holder` is an object that has arrays and objects only under these keys."""
        if not isinstance(holder, dict):
            self._faults.add("a part of it is not an object")
        elif unknown := [
            key
            for key, value in sorted(holder.items())
            if value and isinstance(value, dict | list) and key not in keys and not key.startswith("_")
        ]:
            self._faults.add(f"the key `{unknown[0][:100]}` is not known")

    def add(self, source: Json, into: str = "", older: Json = None) -> None:
        """Add one source of the column `into`, or of the whole target if `into` is empty.

        `older` is the object that holds the deprecated keys, such as `transformationType`.
        """
        if text(source, "type") == "JOB":
            self._assets.update(filter(None, [name_in(source, AssetKind.PIPELINE) or self._job]))
            return
        asset, column = name_in(source), text(source, "field")
        if asset is None:
            self._faults.add("an input lacks its `namespace` or `name`")
            return
        asset = self._resolve(asset) if self._resolve else asset
        self._assets.add(asset)
        if column is None:
            if into or self._facet == "columnLineage":
                self._faults.add("an input lacks its `field`")
            return
        check_name(column, "column's name")
        for transformation in self.objects(source, "transformations") or [{}]:
            flow = Flow.__members__.get((text(transformation, "subtype") or "").upper(), Flow.UNSPECIFIED)
            indirect = flow is Flow.UNSPECIFIED and (text(transformation, "type") or "").upper() == "INDIRECT"
            if not transformation:
                flow = _DEPRECATED.get(text(older, "transformationType") or "", flow)
            # The older encoding repeats what decides the rows under every column.
            target = "" if flow in ROW_FLOWS or indirect else into
            self._flows[asset, column, target].add(flow if target or flow in ROW_FLOWS else Flow.UNSPECIFIED)
            if transformation or not target:
                self._rows = max(self._rows, RowLineage.IMPLIED if target else RowLineage.STATED)
            if expression := text(transformation, "description") or text(older, "transformationDescription"):
                self._expressions.setdefault((asset, column, target), expression)

    def add_fields(self, facet: Json, listed_as: str) -> None:
        fields = part(facet, "fields") or {}
        if not isinstance(fields, dict):
            self._faults.add("`fields` is not an object")
            return
        for column, field in fields.items():
            self.expect(field, listed_as)
            sources = self.objects(field, listed_as)
            into = column.strip() and check_name(column, "column's name")
            for source in sources:
                self.add(source, into, field)
            if into and not sources:
                self._without_inputs.add(into)

    def inputs(self) -> Inputs:
        flows = tuple(
            ColumnFlow(*key[:2], key[2] or None, frozenset(kinds), None, self._expressions.get(key))
            for key, kinds in sorted(self._flows.items())
        )
        # Only the `lineage` facet defines an empty list as "none". Elsewhere it is what a producer sends on giving up.
        explicit = self._facet == "lineage"
        through_job = any(asset.kind is AssetKind.PIPELINE for asset in self._assets)
        has_columns = self._without_inputs or any(flow.target_column for flow in flows)
        return Inputs(
            frozenset(self._assets),
            flows,
            not self._faults and not through_job and bool(has_columns or not self._assets),
            tuple(not_understood(self._facet, fault) for fault in sorted(self._faults)),
            rows=self._rows,
            constants=frozenset(self._without_inputs if explicit else ()),
            untraced=frozenset(() if explicit else self._without_inputs),
        )


def read_column_lineage(facet: Json, resolve: Resolver | None = None) -> Inputs | None:
    """Return the inputs that a `columnLineage` facet names.

    Returns None if it is missing or empty, which means that they are unknown, not that there are none.
    """
    if facet is None:
        return None
    collector = _InputCollector("columnLineage", resolve)
    collector.expect(facet, "fields", "dataset")
    collector.add_fields(facet, "inputFields")
    for source in collector.objects(facet, "dataset"):
        collector.add(source)
    inputs = collector.inputs()
    return inputs if inputs.assets or inputs.problems or inputs.untraced else None


def read_entries(
    entries: list[Json], resolve: Resolver | None = None, job: AssetName | None = None
) -> Inputs:
    """Return the inputs of one target, given all of its entries in a `lineage` facet of `job`."""
    collector = _InputCollector("lineage", resolve, job)
    for entry in entries:
        collector.expect(entry, "fields", "inputs")
        collector.add_fields(entry, "inputs")
        for source in collector.objects(entry, "inputs"):
            collector.add(source)
    return collector.inputs()


def _target(entry: Json, job: AssetName) -> AssetName | None:
    return (name_in(entry, AssetKind.PIPELINE) or job) if text(entry, "type") == "JOB" else name_in(entry)


def read_job_lineage(facet: Json, job: AssetName, resolve: Resolver | None = None) -> dict[AssetName, Inputs]:
    """Return the inputs of each target in a job's `lineage` facet."""
    by_target: dict[AssetName, list[Json]] = defaultdict(list)
    for entry in items(facet, "entries"):
        if target := _target(entry, job):
            by_target[target].append(entry)
    return {target: read_entries(entries, resolve, job) for target, entries in by_target.items()}


def is_job_lineage(facet: Json, job: AssetName) -> bool:
    """Whether a job's `lineage` facet is a list of entries that each name their target."""
    entries = part(facet, "entries")
    return isinstance(entries, list) and all(_target(entry, job) for entry in entries)
