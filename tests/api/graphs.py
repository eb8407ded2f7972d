"""Small graphs, and the questions that tests ask of them."""

from dataclasses import replace

from headwater.model.access.viewers import Patterns, Principal, PrincipalType, Right, Viewer
from headwater.model.catalog.names import AssetKind, AssetName, dataset_name
from headwater.model.lineage.reports import Capture, ColumnFlow, Derivation, Flow, Report
from headwater.store.db import locks
from headwater.writing.lineage.recording import record
from tests.harness import Headwater

IMPACT = """fragment Impact on Impact { complete gaps restricted affected(first: 1000) { totalCount nodes {
  asset { name } depth effect flows via { name } columns { name } properties { name } } } }"""


def step(source, target, *, column="x", job=None):
    """`source.column -> target.column`, or without a column a step that has no column lineage."""
    flows = (ColumnFlow(dataset_name(source), column, column, frozenset({Flow.IDENTITY})),) if column else ()
    pipeline = job and AssetName(AssetKind.PIPELINE, "default", job)
    ends = dataset_name(target), (dataset_name(source),)
    return Derivation(Capture.QUERY, job or f"from {source}", *ends, flows, bool(column), pipeline)


async def store(hw, *derivations):
    """Returns the time of the change."""
    async with hw.writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        await record(tx, [Report("test", derivations=derivations)], at, hw.writer.viewer)
    return at


async def now(hw):
    async with hw.writer.database.transaction() as tx:
        return (await tx.value("SELECT clock_timestamp()")).isoformat()


def seeing(hw, *globs, write=()):
    grants = {(Right.VIEW, kind): Patterns(globs) for kind in AssetKind}
    grants |= {(Right.WRITE, kind): Patterns(tuple(write)) for kind in AssetKind}
    viewer = Viewer(Principal(PrincipalType.USER, "guest"), grants=grants)
    return Headwater(replace(hw.writer, viewer=viewer), hw.folder)


async def id_of(hw, name, kind="DATASET"):
    return (await hw.one(f'{{ asset(kind: {kind}, name: "{name}") {{ id }} }}'))["id"]


async def ask(hw, dataset, selection):
    """The one field of a dataset that is selected."""
    (value,) = (await hw.one(f'{{ dataset(name: "{dataset}") {{ {selection} }} }}')).values()
    return value


async def impact(hw, dataset, column=None, arguments=""):
    """With the affected assets by name."""
    selection = f"impact{arguments} {{ ...Impact }}"
    selection = f'column(name: "{column}") {{ {selection} }}' if column else selection
    found = await hw.one(f'{{ dataset(name: "{dataset}") {{ {selection} }} }} {IMPACT}')
    answer = found.get("column", found)["impact"]
    nodes = answer["affected"]["nodes"]
    by_name = {node["asset"]["name"]: node for node in nodes}
    assert len(by_name) == len(nodes) == answer["affected"]["totalCount"]
    return answer | {"affected": by_name}


def by_asset(answer, key):
    """One field of each affected asset of an impact, by the asset's name."""
    return {name: node[key] for name, node in answer["affected"].items()}


def names(items):
    return [item["name"] for item in (items["nodes"] if isinstance(items, dict) else items)]
