import json

import jsonschema
import pytest
import yaml

from headwater.formats.workspace_schema import workspace_schema
from headwater.model.errors import HeadwaterError
from tests.harness import ORCHARD
from tests.sources.steps import sync

DELETE = """mutation($kind: DefinitionKind!, $name: String!, $drop: Boolean! = false) {
  deleteDefinition(kind: $kind, name: $name, allowDrop: $drop) { deleted { kind name } } }"""


async def test_a_client_sets_headwater_up_and_takes_it_down_again(hw, api):
    api.answer = lambda _: [{"id": "7", "mail": "a@example.org", "due": "03/04/2026"}]
    made = await hw.query(
        """mutation($url: String!) {
      defineCredential(input: {name: "api", service: "shop", type: API_KEY, url: $url, schedule: "@daily",
        headers: [{name: "X-Version", value: "2"}]}) { syncSchedule }
      defineDataset(input: {name: "orders", credential: "api", path: "orders", key: "id",
        read: {dates: DAY_FIRST}, columns: [{name: "mail", markings: ["pii"]}]}) { credential { name } }
      defineObjectType(input: {name: "Order", primaryKey: "id",
        properties: [{name: "id"}, {name: "mail"}, {name: "due", type: DATE}],
        projections: [{name: "orders", dataset: "orders", keyColumn: "id",
          columns: [{property: "mail", column: "mail"}, {property: "due", column: "due"}]}]}) { name }
      syncDataset(dataset: "orders") { status }
      defineDashboard(input: {name: "Due", reads: [{dataset: "orders", columns: ["due"]}]}) { upstream { totalCount } }
      defineMlModel(input: {name: "Churn", reads: [{dataset: "orders"}]}) { upstream { totalCount } }
      defineGroup(input: {name: "staff", members: ["app"], view: {objectTypes: ["*"]}}) { kind workspace body }
    }""",
        url=api.url,
    )
    assert made["syncDataset"]["status"] == "COMMITTED"
    assert made["defineDashboard"] == made["defineMlModel"] == {"upstream": {"totalCount": 1}}
    body = {"name": "staff", "members": ["app"], "view": {"object_types": ["*"]}}
    assert made["defineGroup"] == {"kind": "GROUP", "workspace": None, "body": body}
    assert api.requests[0].headers["X-Version"] == "2"
    seen = await (await hw.as_member("app")).one('{ object(type: "Order", key: "7") { properties } }')
    assert seen["properties"] == {"id": "7", "due": "2026-04-03"}

    for kind, name, said in [
        ("CREDENTIAL", "api", "which dataset 'orders' uses"),
        ("DATASET", "orders", "which Order reads"),
        ("OBJECT_TYPE", "Order", "`allowDrop: true`"),
        ("GROUP", "staf", "Did you mean 'staff'?"),
    ]:
        assert said in (await hw.error(DELETE, kind=kind, name=name))["message"]
    order = {"GROUP": "staff", "ML_MODEL": "Churn", "DASHBOARD": "Due", "OBJECT_TYPE": "Order"}
    for kind, name in (order | {"DATASET": "orders", "CREDENTIAL": "api"}).items():
        assert await hw.one(DELETE, kind=kind, name=name, drop=True) == {
            "deleted": [{"kind": kind, "name": name}]
        }
    assert await hw.query("{ definitions { name } assets { totalCount } }") == {
        "definitions": [],
        "assets": {"totalCount": 0},
    }


async def test_types_that_link_to_each_other_are_defined_together_or_not_at_all(hw):
    def linked(name, target):
        link = {"name": "other", "target": target, "cardinality": "ONE_TO_ONE"}
        return {"name": name, "primaryKey": "id", "properties": [{"name": "id"}], "links": [link]}

    define = "mutation($types: [ObjectTypeDefinition!]) { define(input: {objectTypes: $types}) { added { name } } }"
    assert (
        "no object type 'C'"
        in (await hw.error(define, types=[linked("A", "B"), linked("B", "C")]))["message"]
    )
    twice = linked("A", "A") | {"properties": [{"name": "id"}] * 2}
    assert "given twice" in (await hw.error(define, types=[twice]))["message"]
    types = [linked("A", "B"), linked("B", "A")]
    assert await hw.one(define, types=types) == {"added": [{"name": "A"}, {"name": "B"}]}
    assert await hw.one(define, types=types) == {"added": []}


async def test_definitions_are_for_administrators_and_syncing_needs_the_right_to_write(orchard):
    member = await orchard.as_member("agronomy-app")
    for document in (
        "{ definitions { name } }",
        'mutation { defineDataset(input: {name: "x", file: "x.csv"}) { name } }',
        'mutation { deleteDefinition(kind: GROUP, name: "nobody") { deleted { name } } }',
        'mutation { syncDataset(dataset: "farm.trees") { status } }',
    ):
        assert (await member.error(document))["extensions"]["code"] == "FORBIDDEN"
    assert (await sync(orchard, "farm.trees"))["unchanged"]
    (found,) = await orchard.one("{ definitions(kind: CREDENTIAL) { workspace body } }")
    assert found["workspace"].endswith("headwater.yaml")
    assert found["body"]["schedule"] == "0 6 * * *"


async def test_an_issue_in_a_source_names_its_line_and_quotes_no_secret(hw):
    for credential, dataset, line, said in [
        ("type: file, schedule: 61 * * * *", "", 2, "not a cron expression (bad minute)"),
        ("type: file, schedule: 0 0 30 2 *", "", 2, "not a cron expression"),
        ("type: file, timezone: Mars/Olympus", "", 2, "not a time zone"),
        ("type: database, url: 'postgresql://me:hunter2@db/shop'", "", 2, "`secret_env` names"),
        ("type: api_key, url: 'https://me:hunter2@api.example'", "", 2, "no user or password"),
        ("type: api_key, headers: {Authorization: hunter2}", "", 2, "stored as written"),
        ("type: oauth, url: 'https://api.example'", "", 2, "needs `token_url`"),
        ("type: file", "table: t", 4, "of type database"),
        ("type: api_key", "path: orders", 4, "that has a `url`"),
        ("type: api_key", "path: 'https://other.example'", 4, "Move the scheme and host"),
        ("type: database, secret_env: URL", "table: t, cursor: at", 4, "Add `sync: update`"),
    ]:
        text = f"credentials:\n- {{name: c, service: s, {credential}}}\n"
        text += f"datasets:\n- {{name: d, credential: c, {dataset}}}"
        with pytest.raises(HeadwaterError) as raised:
            await hw.apply(text)
        assert f"headwater.yaml:{line}: " in str(raised.value)
        assert said in str(raised.value)
        assert "hunter2" not in str(raised.value)


async def test_a_credential_cannot_be_changed_from_under_its_datasets(hw):
    define = """mutation($type: CredentialType!) {
      defineCredential(input: {name: "c", service: "s", type: $type, secretEnv: "URL"}) { name }
      defineDataset(input: {name: "d", credential: "c", table: "t"}) { name } }"""
    await hw.query(define, type="DATABASE")
    assert "of type database" in (await hw.error(define, type="FILE"))["message"]


def test_the_json_schema_accepts_a_workspace_and_refuses_one_with_issues(headwater):
    schema = json.loads(headwater("schema", "--workspace").stdout)
    assert schema == workspace_schema()
    jsonschema.validate(yaml.safe_load((ORCHARD / "headwater.yaml").read_text()), schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(
        {"object_types": [{"name": "A", "primary_key": "id", "properties": {"id": None}}]}
    )
    for dataset in ({"name": "a", "fiel": "x"}, {"name": "a", "sync": "sometimes"}, {"file": "x"}):
        assert not validator.is_valid({"datasets": [dataset]})
