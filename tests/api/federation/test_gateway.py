"""The subgraph behind Apollo's own composition and gateway."""

import json

from graphql import specified_scalar_types

from headwater.api.engine import execution
from headwater.api.federation.subgraph import print_subgraph
from headwater.api.schema import build_schema
from headwater.writing.access.tokens import create_token
from tests.api.federation.asking import a_dataset, an_object, counted
from tests.server.routes.guides import code_blocks

GUIDE = "how-to/federation.md"
IDS = [str(number) for number in range(1001, 1501)]
WORKSPACE = """
datasets: [{name: customers, key: id}]
object_types:
  - name: Customer
    primary_key: id
    properties: {id: integer, name: text}
    projections: [{name: main, dataset: customers, key_column: id, columns: {name: name}}]
groups:
  - {name: support, members: [support], view: {object_types: [Customer]}}
"""
SQL = """CREATE TABLE customers AS SELECT id, full_name AS name FROM crm;
CREATE TABLE orders_old (n int);
CREATE VIEW recent AS SELECT n FROM orders_old"""

# It refers to both entities, and adds a field to each.
CROWDED = """
extend schema @link(url: "https://specs.apollo.dev/federation/v2.3", import: ["@key"])
type Object @key(fields: "type key") { type: String! key: String! note: String }
type Dataset @key(fields: "namespace name") { namespace: String! name: String! note: String }
union Thing = Object | Dataset
type Query { things(references: [JSON!]!): [Thing]! node(id: ID!): Node nodes(ids: [ID!]!): [Node]! viewer: Viewer }
type Mutation { createToken: Token }
interface Node { id: ID! createdAt: DateTime }
type User implements Node { id: ID! createdAt: DateTime friends: PageInfo }
type PageInfo { hasNextPage: Boolean endCursor: Int pages: Int! }
scalar JSON
"""
UNCHANGED_ROOTS = {
    "object",
    "objectAt",
    "objectType",
    "objectTypes",
    "searchObjects",
    "dataset",
    "datasets",
    "findDataset",
}
THINGS = """query($references: [JSON!]!) { things(references: $references) {
  ... on Object { key title } ... on Dataset { id name downstream { nodes { __typename name } } } } }"""
BOTH_SIDES = """{ viewer { own } headwaterViewer { __typename }
  object(type: "Customer", key: "01001") { note }
  dataset(name: "orders_old") { note downstream { pageInfo { hasNextPage } nodes { ... on Dataset { note } } } } }"""


def crowded_subgraph():
    """A subgraph that uses every name of `/graphql` for something of its own, but for the few that are reserved."""
    schema = build_schema()._schema
    taken = {"Object", "Dataset", "Query", "Mutation", "Subscription", "Node", "PageInfo", "JSON"}
    types = {name for name in schema.type_map if name[:2] != "__"} - taken - set(specified_scalar_types)
    roots = set(schema.query_type.fields) - UNCHANGED_ROOTS - {"node", "nodes", "viewer"}
    return "\n".join(
        [
            CROWDED,
            *(f"type {name} {{ own: Int }}" for name in sorted(types)),
            *(f"extend type Query {{ {name}: Int }}" for name in sorted(roots)),
        ]
    )


async def test_a_gateway_joins_other_subgraphs_to_lineage_under_each_callers_grants(
    hw, serve, node, monkeypatch
):
    await hw.import_sql(SQL)
    await hw.import_sql("ALTER TABLE orders_old RENAME TO orders", "migration")
    await hw.apply(WORKSPACE)
    await hw.sync("customers", [{"id": key, "name": f"Café {key}"} for key in IDS])
    admin = (await create_token(hw.writer, "admin", admin=True)).secret
    support, stranger = [(await create_token(hw.writer, name)).secret for name in ("support", "stranger")]

    for name, source in zip(("customers.mjs", "gateway.mjs"), code_blocks(GUIDE, "js"), strict=True):
        hw.write(name, source)
    hw.write("headwater.graphql", print_subgraph())
    hw.write("crowded.graphql", crowded_subgraph())
    (names,) = code_blocks(GUIDE, "graphql")
    references = [an_object("Customer", 1002), a_dataset("orders_old"), a_dataset("nowhere")]
    things = {"query": THINGS, "variables": {"references": references}}
    guide = {
        "one": {"query": names, "token": admin, "variables": {"ids": IDS[:1]}},
        "many": {"query": names, "token": admin, "variables": {"ids": IDS}},
        "missing": {"query": names, "token": admin, "variables": {"ids": ["7"]}},
        "support": {"query": names, "token": support},
        "stranger": {"query": names, "token": stranger},
        "nobody": {"query": names},
    }
    crowded = {
        "things": things | {"token": admin},
        "hidden things": things | {"token": support},
        "both sides": {"query": BOTH_SIDES, "token": admin},
    }
    hw.write("asked.json", json.dumps({"guide": guide, "crowded": crowded}))

    received, execute = [], execution.execute

    def recording(writer, request, **options):
        received.append(request)
        return execute(writer, request, **options)

    monkeypatch.setattr(execution, "execute", recording)
    # From version 2.14 the gateway reports to Apollo, and asks cloud metadata services where it runs.
    quiet = {"APOLLO_TELEMETRY_DISABLED": "true", "APOLLO_KEY": ""}
    await node("federation.mjs", HEADWATER_URL=await serve(), GATEWAY_TOKEN=stranger, PORT="0", **quiet)
    answers = json.loads((hw.folder / "answers.json").read_text("utf-8"))

    assert answers.pop("nobody")["errors"][0]["extensions"]["code"] == "UNAUTHENTICATED"
    assert [answer["errors"] for answer in answers.values() if answer.get("errors")] == []
    data = {name: answer["data"] for name, answer in answers.items()}

    def explained(name):
        return [customer["record"]["lineage"]["property"] for customer in data[name]["customers"]]

    assert explained("many") == [
        {
            "value": f"Café {key}",
            "origins": {"columns": [{"name": "full_name", "dataset": {"name": "crm"}}]},
            "source": {"datasetVersion": {"number": 1}},
        }
        for key in IDS
    ]
    assert explained("support")[0] == {
        "value": "Café 1001",
        "origins": {"columns": []},
        "source": {"datasetVersion": None},
    }
    assert data["stranger"]["customers"][0]["record"] == {"lineage": None}
    assert data["missing"]["customers"][0]["record"] == {"lineage": None}

    # The server's own count has its background work in it, so the gateway's requests are counted here.
    _schema, one, many, *_ = received
    assert [len(request.variables["representations"]) for request in (one, many)] == [1, 500]
    assert (await counted(hw, one))[1] == (await counted(hw, many))[1]

    customer = {"key": "1002", "title": "1002"}
    orders = await hw.one('{ dataset(name: "orders") { id downstream { nodes { __typename name } } } }')
    assert data["things"]["things"] == [customer, orders | {"name": "orders_old"}, None]
    assert data["hidden things"]["things"] == [customer, None, None]
    assert data["both sides"] == {
        "viewer": {"own": 1},
        "headwaterViewer": {"__typename": "HeadwaterViewer"},
        "object": {"note": "Customer 1001"},
        "dataset": {
            "note": "default orders",
            "downstream": {"pageInfo": {"hasNextPage": False}, "nodes": [{"note": "default recent"}]},
        },
    }
