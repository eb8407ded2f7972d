"""Random graphs with awkward names, and what a client sees of them."""

import random

from headwater.importers.openmetadata.names import CAPTURES
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import ROW_FLOWS, ColumnFlow, Derivation, Flow, Report
from headwater.reading.reader import Reader
from headwater.store.db import locks
from headwater.writing.lineage.recording import record

AWKWARD = [
    *("orders", "shop.orders", "db.shop.orders", "a.b.c.d.e", "a..b", ".hidden", "end.", " padded "),
    *('"quoted"', 'say "hi"', '"a"."b"', '"ns".t', "it's", "[bracketed]", "`ticked`", "back\\slash\\", "*"),
    *(
        "two\nlines",
        "tab\tand\rreturn",
        "<b>bold</b>",
        "a > b & c",
        "Größe",
        "顧客",
        "🌊",
        "a\u2028b",
        "100%",
    ),
    *("DEFAULT", "DEFAULT.t", "RelationRows", "RS-1", "batchQueries", "s3://bucket/a.csv", "#35;", "@id"),
]
NAMESPACES = ["default", "default", "postgres://db.example:5432", 'odd "space"', "DEFAULT_SERVER"]
VALUE_FLOWS = sorted(set(Flow) - ROW_FLOWS)

GRAPH = """query($name: String!, $namespace: String) { dataset(name: $name, namespace: $namespace) {
  lineage(upstreamDepth: 99, downstreamDepth: 99) { edges {
    source { ...named } target { ...named }
    derivations { capture pipeline { ...named } }
    columns { source { name } target { name } flows function expression } } } } }
fragment named on Asset { __typename namespace name }"""


def random_graph(seed):
    """A start and derivations, with cycles, several parties on one edge, and edges without columns."""
    chance = random.Random(seed)
    # Graphs share a store, so only the first uses the namespaces that mean something to a format.
    namespaces = [f"{namespace} {seed}" if seed else namespace for namespace in NAMESPACES]
    names = chance.sample(AWKWARD, 9)
    kinds = [AssetKind.DATASET] * 6 + [AssetKind.DASHBOARD, AssetKind.ML_MODEL, AssetKind.PIPELINE]
    assets = [
        AssetName(kind, chance.choice(namespaces), name) for kind, name in zip(kinds, names, strict=True)
    ]
    job = AssetName(
        AssetKind.PIPELINE, chance.choice(namespaces), chance.choice(sorted({*AWKWARD} - {*names}))
    )
    derivations = []
    for index, target in enumerate([assets[0], *chance.choices(assets, k=11)]):
        inputs = chance.sample(assets[:6], chance.randint(1, 2))
        columns = {}
        for _ in range(chance.choice([0, 2, 5])):
            into = chance.choice([*AWKWARD, *[None] * 10]) if target in assets[:6] else None
            flows = frozenset(chance.sample(VALUE_FLOWS if into else sorted(ROW_FLOWS), chance.randint(1, 2)))
            key = chance.choice(inputs), chance.choice(AWKWARD), into
            columns[key] = ColumnFlow(*key, flows, into and f"F {into}", into and f"f({into})")
        capture, pipeline = chance.choice(list(CAPTURES.values())), chance.choice([None, job])
        fields = (tuple(inputs), tuple(columns.values()), bool(columns), pipeline, chance.choice(AWKWARD))
        derivations.append(Derivation(capture, f"party {seed} {index}", target, *fields))
    return assets[0], derivations


async def store(hw, derivations):
    async with hw.writer.database.transaction() as tx:
        reports = [Report(derivation.origin, derivations=(derivation,)) for derivation in derivations]
        await record(tx, reports, await locks.lock_graph(tx), hw.writer.viewer)


async def extract_of(hw, name, namespace=None):
    async with Reader(hw.writer.database, hw.writer.viewer, hw.writer.settings) as reader:
        start = await reader.assets.named(AssetKind.DATASET, name, namespace)
        return await reader.extracts.around(start, None, None)


async def edges_around(hw, name, namespace=None):
    """By the pair's names: who asserts the edge, and each column mapping's flows, function and expression."""

    def named(asset):
        return asset and tuple(asset.values())

    edges = (await hw.one(GRAPH, name=name, namespace=namespace))["lineage"]["edges"]
    return {
        (named(edge["source"]), named(edge["target"])): (
            {(derivation["capture"], named(derivation["pipeline"])) for derivation in edge["derivations"]},
            {
                (c["source"]["name"], c["target"] and c["target"]["name"]): (
                    c["flows"],
                    c["function"],
                    c["expression"],
                )
                for c in edge["columns"]
            },
        )
        for edge in edges
    }


async def mappings_around(hw, name):
    """Such as {"a.x > b.y": ["IDENTITY"]}. What decides rows ends at "b", and an edge without columns is "a > b"."""
    found = {}
    for (source, target), (_, columns) in (await edges_around(hw, name)).items():
        for (read, written), (flows, *_) in columns.items():
            found[f"{source[2]}.{read} > {'.'.join(filter(None, (target[2], written)))}"] = flows
        if not columns:
            found[f"{source[2]} > {target[2]}"] = []
    return found
