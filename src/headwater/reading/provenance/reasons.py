"""Saying why the rows behind a value cannot be told, without naming what is hidden."""

from headwater.model.provenance.graphs import MarkedCellsError, UntraceableError
from headwater.model.provenance.replays import NoRowsError
from headwater.reading.provenance.graphs import Graph
from headwater.reading.provenance.lineage import Lineage
from headwater.replay.process import ReplayLimitError


def without_sql(lineage: Lineage, graph: Graph) -> str:
    name = graph.tables[0].name
    if lineage.is_source(graph.nodes[0]):
        return f"{name} is a source: no SQL is known to make it, so there is nothing to replay."
    return f"{name} is or may be made from other datasets, but no SQL is known for that step. Import its SQL."


def why_untraceable(error: UntraceableError, lineage: Lineage, graph: Graph) -> str:
    subject, place = graph.tables[0].name, error.table or 0
    node, name = graph.nodes[place], graph.tables[place].name
    if isinstance(error, MarkedCellsError):
        return f"The SQL of {subject} reads cells for this value that need a clearance which you lack."
    if isinstance(error, ReplayLimitError):
        return f"The SQL of {subject} {error.reason}."
    if node.dataset_id in graph.hidden or not (graph.is_readable or isinstance(error, NoRowsError)):
        return f"The SQL of {subject} involves a dataset that is hidden from you, and is not replayed."
    if not isinstance(error, NoRowsError):
        return f"The SQL of {name} {error.reason}."
    if (version := lineage.version(node)) and version.base_id:
        return f"{subject} was made from version {version.number} of {name}, whose rows were pruned."
    if not lineage.has_rows(graph.nodes[0]):
        return f"Headwater holds no rows of {name}, so nothing was replayed."
    return (
        f"{subject} reads {name}, of which Headwater held no rows when it was synced. "
        f"To replay it, sync {name} and then {subject}."
    )
