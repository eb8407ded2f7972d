"""The subgraph's entities, names and endpoint, without a gateway."""

import json
from hashlib import sha256

import graphql

from headwater.api.engine import execution
from headwater.api.engine.budget import MAX_REPRESENTATIONS
from headwater.api.engine.execution import Request, execute
from headwater.api.federation.subgraph import build_subgraph, print_subgraph
from headwater.api.schema import print_schema
from tests.api.federation.asking import a_dataset, an_object, counted, entities_request, with_subgraph_types
from tests.api.objects.test_explanations import tree
from tests.server.routes.guides import ROOT

KEYS = "__typename ... on Object { type key } ... on Dataset { namespace name }"
LINEAGE = with_subgraph_types("""
  ... on Object { type title lineage {
    sources { ... on ProjectionSource { run { status } datasetVersion { dataset { name } } } }
    properties { value origins { columns { name dataset { name } } } } } }
  ... on Dataset { columns { name origins { columns { name } } } upstream { nodes { name } }
    graph: lineage(upstreamDepth: 2, downstreamDepth: 0) { nodes { asset { name } } edges { source { name } } } }""")


def test_the_subgraph_is_valid_and_described_and_leaves_the_schema_alone():
    subgraph = build_subgraph()
    assert graphql.validate_schema(subgraph) == []
    own = [named for name, named in subgraph.type_map.items() if name[:2] != "__" and name != "Query"]
    fields = [
        field for named in (*own, subgraph.query_type) for field in getattr(named, "fields", {}).values()
    ]
    assert all(part.description for part in (*own, *fields))
    assert [line for line in print_subgraph().splitlines() if line.startswith("type") and "@" in line] == [
        'type Dataset implements HeadwaterAsset & HeadwaterNode @key(fields: "namespace name") {',
        'type Object implements HeadwaterNode @key(fields: "type key") {',
    ]
    assert print_schema() == (ROOT / "schema.graphql").read_text("utf-8")


async def test_entities_come_in_the_order_asked_under_their_stored_keys(orchard):
    await orchard.import_sql("CREATE TABLE apples (n int)")
    await orchard.import_sql("ALTER TABLE apples RENAME TO fruit", "migration")
    await orchard.query('mutation { deleteObject(type: "Tree", key: "10") { id } }')
    plot, cox = an_object("Plot", "1"), an_object("Tree", "8")
    cases = [
        (cox, cox),
        (a_dataset("farm.trees"), a_dataset("farm.trees")),
        (cox | {"required": {"by": "another subgraph"}}, cox),
        *((an_object("Plot", key), plot) for key in (1, 1.0, "01", " 1 ")),
        *((an_object("Tree", key), cox) for key in (8, 8.0)),
        (a_dataset("apples"), a_dataset("fruit")),
        # Tree's key is text, so 7 is not "007".
        *((an_object("Tree", key), None) for key in (7, 8.5, "10", "", "\0", "\ud800")),
        (an_object("Plot", "one"), None),
        (an_object("Shrub", "8"), None),
        (a_dataset("farm.trees", "elsewhere"), None),
        (a_dataset("Tree"), None),
        (a_dataset("\0", "\0"), None),
    ]
    response = await execute(orchard.writer, entities_request(KEYS, [asked for asked, _ in cases]))
    assert response == {"data": {"_entities": [found for _, found in cases]}}


async def test_a_malformed_representation_fails_alone_and_says_why(orchard):
    faults = [
        ("Tree 8", "is not an object"),
        ({"type": "Tree", "key": "8"}, "has no `__typename`"),
        ({"__typename": "Tree", "key": "8"}, "'Tree' is not an entity"),
        ({"__typename": ["Object"]}, "is not an entity"),
        (
            {"__typename": "Dataset", "name": "farm.trees"},
            'no `namespace`. Send {"__typename": "Dataset", "name',
        ),
        (an_object("Tree", None), "has no `key`"),
        (an_object("Tree", True), "`key` is not a string or a number"),
        (an_object(["Tree"], "8"), "`type` is not a string or a number"),
        (an_object("Tree", 1e20), "too large a number"),
    ]
    good = an_object("Tree", "8")
    response = await execute(orchard.writer, entities_request(KEYS, [*(bad for bad, _ in faults), good]))
    assert response["data"] == {"_entities": [*[None] * len(faults), good]}
    for place, (error, (_, words)) in enumerate(zip(response["errors"], faults, strict=True)):
        assert words in error["message"]
        assert (error["path"], error["extensions"]) == (["_entities", place], {"code": "BAD_USER_INPUT"})


async def test_the_limit_on_representations_counts_all_aliases(hw):
    field = "_entities(representations: $all) { __typename }"
    query = f"query($all: [_Any!]!) {{ a: {field} b: {field} }}"
    half = [a_dataset("nowhere")] * (MAX_REPRESENTATIONS // 2)
    data, _ = await counted(hw, Request(query, {"all": half}, federated=True))
    assert len(data["a"] + data["b"]) == MAX_REPRESENTATIONS
    refused = await execute(hw.writer, Request(query, {"all": [*half, half[0]]}, federated=True))
    (error,) = refused["errors"]
    assert "more than 20,000 representations" in error["message"]
    assert (refused["data"], error["extensions"]) == (None, {"code": "LIMIT_EXCEEDED"})


async def test_500_references_take_as_many_statements_as_one(orchard):
    await orchard.sync("farm.trees", [tree(f"t{n}", "1", "1") for n in range(500)])
    await orchard.import_sql(
        ";".join(f"CREATE VIEW farm.v{n} AS SELECT id FROM farm.plots" for n in range(500))
    )
    objects = [an_object("Tree", f"t{n}") for n in range(500)]
    datasets = [a_dataset(f"farm.v{n}") for n in range(500)]
    mixed = [reference for pair in zip(objects, datasets, strict=True) for reference in pair]
    member = await orchard.as_member("agronomy-app")
    for viewer, references, few in ((orchard, objects, 1), (orchard, datasets, 1), (member, mixed[:500], 2)):
        _, for_few = await counted(viewer, entities_request(LINEAGE, references[:few]))
        data, for_all = await counted(viewer, entities_request(LINEAGE, references))
        assert (
            len([entity for entity in data["_entities"] if entity.get("lineage") or entity["graph"]]) == 500
        )
        assert for_all == for_few


async def test_renamed_types_give_the_same_answers_with_the_same_statements(orchard):
    for query in (
        # Lookahead saves statements here only if it knows that the fragments apply.
        '{ dataset(name: "farm.trees") { ... on Asset { lineage { nodes { asset { __typename name } } } } } }',
        """{ dataset(name: "raw.survey") { downstream { ... on AssetConnection { nodes { ... on Asset {
          downstream { nodes { __typename name } } } } } } } }""",
        """{ dataset(name: "farm.trees") { downstream { nodes { ... on Dashboard { url } ... on Node { id } } }
          runs { pageInfo { __typename } nodes { __typename ... on Sync { startedAt rowCount } } } } }""",
        """{ objectType(name: "Tree") { objects(where: {field: "height", gt: 2}, orderBy: {field: "height"}) {
          nodes { properties createdBy lineage { sources { __typename ... on LineageSource { kind } } } } } } }""",
    ):
        expected = await counted(orchard, Request(query))
        data, statements = await counted(orchard, Request(with_subgraph_types(query), federated=True))
        assert (json.loads(json.dumps(data).replace('": "Headwater', '": "')), statements) == expected


async def test_analysing_sql_gives_up_the_snapshot_under_its_other_name_too(hw, monkeypatch):
    released, release = [], execution.Context.release_snapshot
    monkeypatch.setattr(
        execution.Context, "release_snapshot", lambda self: released.append(1) or release(self)
    )
    query = '{ headwaterAnalyzeSql(sql: "CREATE VIEW v AS SELECT 1") { statements { target } } }'
    data, _ = await counted(hw, Request(query, federated=True))
    assert (data, released) == ({"headwaterAnalyzeSql": {"statements": [{"target": "v"}]}}, [1])


async def test_each_endpoint_keeps_to_its_own_schema(hw, connect):
    client = await connect()

    async def post(path, body):
        return (await client.post(path, json=body)).json()

    shared, own = "{ datasets { __typename } }", "{ viewer { __typename } }"
    for path, name in [("/graphql", "DatasetConnection"), ("/federation", "HeadwaterDatasetConnection")] * 2:
        answer = {"data": {"datasets": {"__typename": name}}}
        assert await post(path, [{"query": shared}] * 2) == [answer] * 2
        assert (await client.get(path, params={"query": shared})).json() == answer

    by_hash = {
        "extensions": {"persistedQuery": {"version": 1, "sha256Hash": sha256(own.encode()).hexdigest()}}
    }
    assert "errors" not in await post("/graphql", by_hash | {"query": own})
    assert "Cannot query field 'viewer'" in (await post("/federation", by_hash))["errors"][0]["message"]

    service = {"query": "{ _service { sdl } }"}
    assert await post("/federation", service) == {"data": {"_service": {"sdl": print_subgraph()}}}
    assert "data" not in await post("/graphql", service)

    for kind in ("mutation", "subscription"):
        (error,) = (await post("/federation", {"query": f"{kind} {{ __typename }}"}))["errors"]
        assert error["message"] == f"This endpoint only answers queries. Send a {kind} to /graphql."
