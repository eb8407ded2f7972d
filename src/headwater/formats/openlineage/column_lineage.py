"""Reading the `columnLineage` facet, in both of its encodings, and the `lineage` facet."""

from collections import defaultdict

from headwater.formats.openlineage.shapes import items, mapping, name_in, text
from headwater.model.catalog.names import AssetKind, AssetName, check_name
from headwater.model.lineage.reports import ROW_FLOWS, ColumnFlow, Flow
from headwater.model.openlineage.events import Inputs
from headwater.model.syncs.tables import Json

_DEPRECATED = {"IDENTITY": Flow.IDENTITY, "MASKED": Flow.TRANSFORMATION}


class _InputCollector:
    """Collects the inputs of one target from the facets that list them."""

    def __init__(self) -> None:
        self._assets: set[AssetName] = set()
        self._flows: dict[tuple[AssetName, str, str], set[Flow]] = defaultdict(set)
        self._expressions: dict[tuple[AssetName, str, str], str] = {}
        self._incomplete = False

    def add(self, source: Json, into: str = "", older: Json = None) -> None:
        """Add one source of the column `into`, or of the whole target if `into` is empty.

        `older` is the object that holds the deprecated keys, such as `transformationType`.
        """
        is_job = text(source, "type") == "JOB"
        asset = name_in(source, AssetKind.PIPELINE if is_job else AssetKind.DATASET)
        column = text(source, "field")
        if asset:
            self._assets.add(asset)
        if not asset or is_job or not column:
            self._incomplete |= bool(into) and not is_job
            return
        check_name(column, "column's name")
        for transformation in items(source, "transformations") or [{}]:
            flow = Flow.__members__.get((text(transformation, "subtype") or "").upper(), Flow.UNSPECIFIED)
            if not transformation:
                flow = _DEPRECATED.get(text(older, "transformationType") or "", flow)
            # The older encoding repeats what decides the rows under every column.
            key = asset, column, "" if flow in ROW_FLOWS else into
            self._flows[key].add(flow if into or flow in ROW_FLOWS else Flow.UNSPECIFIED)
            if expression := text(transformation, "description") or text(older, "transformationDescription"):
                self._expressions.setdefault(key, expression)

    def add_fields(self, facet: Json, listed_as: str) -> None:
        for column, field in mapping(facet, "fields").items():
            for source in items(field, listed_as) if column.strip() else ():
                self.add(source, check_name(column, "column's name"), field)

    def inputs(self) -> Inputs:
        flows = tuple(
            ColumnFlow(*key[:2], key[2] or None, frozenset(kinds), None, self._expressions.get(key))
            for key, kinds in sorted(self._flows.items())
        )
        reads_data = any(asset.kind is AssetKind.DATASET for asset in self._assets)
        known = not self._incomplete and (any(flow.target_column for flow in flows) or not reads_data)
        return Inputs(frozenset(self._assets), flows, known)


def read_column_lineage(facet: Json) -> Inputs | None:
    """Return the inputs that a `columnLineage` facet names.

    Returns None if it names none, which means that they are unknown, not that there are none.
    """
    collector = _InputCollector()
    collector.add_fields(facet, "inputFields")
    for source in items(facet, "dataset"):
        collector.add(source)
    inputs = collector.inputs()
    return inputs if inputs.assets else None


def read_entries(entries: list[Json]) -> Inputs:
    """Return the inputs of one target, given all of its entries in a `lineage` facet."""
    collector = _InputCollector()
    for entry in entries:
        collector.add_fields(entry, "inputs")
        for source in items(entry, "inputs"):
            collector.add(source)
    return collector.inputs()


def read_job_lineage(facet: Json, job: AssetName) -> dict[AssetName, Inputs]:
    """Return the inputs of each target in a job's `lineage` facet."""
    by_target: dict[AssetName, list[Json]] = defaultdict(list)
    for entry in items(facet, "entries"):
        is_job = text(entry, "type") == "JOB"
        if target := (name_in(entry, AssetKind.PIPELINE) or job) if is_job else name_in(entry):
            by_target[target].append(entry)
    return {target: read_entries(entries) for target, entries in by_target.items()}
