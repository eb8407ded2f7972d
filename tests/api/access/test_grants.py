import json
import random

import pytest

from headwater.model.access.viewers import Patterns, Right, Viewer
from headwater.model.catalog.names import AssetKind, AssetName
from tests.corpus import corpus_path
from tests.harness import column_names

PAYROLL = """CREATE TABLE wages AS SELECT person, worked * 20 AS due FROM hours;
CREATE TABLE budget AS SELECT sum(wages.due) AS total FROM wages"""


async def test_a_hidden_step_is_bridged_and_counted_but_never_named(hw):
    await hw.import_sql(PAYROLL)
    await hw.apply("groups: [{name: planning, members: [planner], view: {datasets: [hours, budget]}}]")
    data = await (await hw.as_member("planner")).query(
        """{ hours: dataset(name: "hours") {
          downstream { totalCount restricted nodes { name } }
          impact { restricted complete gaps affected { nodes { asset { name } depth via { name } } } }
          lineage(downstreamDepth: 5) {
            restricted edges { source { name } target { name } hiddenSteps derivations { sql } } } }
        budget: dataset(name: "budget") {
          lineage { edges { derivations { sql origin } } }
          column(name: "total") {
            origins { restricted columns { name dataset { name } } }
            upstream { restricted nodes { expression } }
            lineage { restricted edges { source { name } hiddenSteps expression } } } } }"""
    )
    assert "wages" not in json.dumps(data)
    hours, total = data["hours"], data["budget"]["column"]
    assert hours["downstream"] == {"totalCount": 0, "restricted": 1, "nodes": []}
    assert [node["asset"]["name"] for node in hours["impact"]["affected"]["nodes"]] == ["budget"]
    assert (hours["impact"]["restricted"], hours["impact"]["gaps"]) == (1, ["HIDDEN"])
    bridge = {"source": {"name": "hours"}, "target": {"name": "budget"}, "hiddenSteps": 1, "derivations": []}
    assert hours["lineage"] == {"restricted": 1, "edges": [bridge]}
    assert column_names(total["origins"]) == ["hours.worked"]
    assert total["upstream"] == {"restricted": 1, "nodes": []}
    assert total["lineage"]["edges"] == [{"source": {"name": "worked"}, "hiddenSteps": 1, "expression": None}]


@pytest.mark.corpus
async def test_support_and_analytics_each_see_their_part_of_a_customer(hw):
    hw.folder = corpus_path("../examples/crm")
    await hw.apply()
    document = (hw.folder / "explain.graphql").read_text()
    rename, explain = document.split("query Explain")
    support, analytics = await hw.as_member("support-app"), await hw.as_member("analytics-app")
    assert (await analytics.error(rename))["extensions"]["code"] == "FORBIDDEN"
    assert await support.one(rename) == {"title": "Acme Ltd"}

    async def explained(viewer):
        lineage = (await viewer.one(f"query {explain}"))["lineage"]
        edit = next(source["commit"] for source in lineage["sources"] if source["kind"] == "EDIT")
        return json.dumps(lineage), {prop["name"]: prop for prop in lineage["properties"]}, edit

    text, properties, edit = await explained(support)
    assert list(properties) == ["id", "name", "plan", "health"]
    assert (properties["name"]["replaced"]["value"], properties["name"]["replaced"]["column"]) == (
        "ACME",
        None,
    )
    assert (edit["requestedBy"], edit["action"]) == ({"name": "support-app"}, None)
    assert "crm." not in text
    assert "billing.accounts" not in text

    text, properties, edit = await explained(analytics)
    assert (properties["email"]["value"], properties["email"]["column"]) == (
        "office@acme.example",
        {"name": "email"},
    )
    assert (properties["email"]["origins"]["columns"], properties["plan"]["column"]) == ([], None)
    assert edit["action"] == {"action": "rename-customer", "run": "run_7"}
    assert "raw.crm" not in text
    # raw.crm.contacts and billing.accounts.
    assert json.loads(text)["restricted"] == 2


async def test_explain_shows_a_principal_what_is_hidden_without_naming_it(orchard, headwater):
    key = (await orchard.one('{ objectType(name: "Tree") { objects { nodes { key } } } }'))["objects"][
        "nodes"
    ][0]
    tree = headwater("explain", "Tree", key["key"], "--as", "picker-app").stdout
    assert "from a hidden dataset (projection trees)" in tree
    assert "originates in 1 hidden column" in tree
    assert not any(word in tree for word in ("farm.", "raw.", "planter"))


async def test_python_and_sql_agree_on_what_a_pattern_matches(hw):
    chance = random.Random(6)

    def word(letters):
        return "".join(chance.choices(letters, k=chance.randint(1, 4)))

    names = [AssetName(AssetKind.DATASET, word("ab/"), word("ab/%_\\.*\né[")) for _ in range(400)]
    async with hw.writer.database.transaction() as tx:
        for _ in range(150):
            globs = tuple(word("ab/%_\\.***??é[") for _ in range(2))
            viewer = Viewer(None, grants={(Right.VIEW, "DATASET"): Patterns(globs)})
            in_sql = await tx.value(
                "SELECT array_agg(visible('DATASET', a, b, $3)) FROM unnest($1::text[], $2::text[]) n (a, b)",
                *(
                    [asset.namespace for asset in names],
                    [asset.name for asset in names],
                    viewer.like_patterns,
                ),
            )
            assert in_sql == [viewer.sees(asset) for asset in names], globs


WIDE = """{ datasets { nodes { name
    upstream { restricted nodes { name } } rowOrigins { restricted }
    lineage(upstreamDepth: 3) { restricted edges { hiddenSteps derivations { sql } } }
    impact { restricted affected { nodes { asset { name } } } }
    versions { nodes { rows { nodes { data } } lineage { restricted edges { hiddenSteps } } } }
    columns { origins { restricted columns { name } } markingReasons { hiddenSteps path { name } }
              lineage { edges { hiddenSteps } } } } }
  objectType(name: "Thing") { objects { nodes { title properties sourceDatasets { name }
    lineage { restricted properties { origins { restricted } column { name } } } } } } }"""
THINGS = """
datasets: [{name: hidden.root, columns: {m: {markings: [secret]}}}]
object_types:
  - {name: Thing, primary_key: id, properties: {id: text, n: text, m: text},
     projections: [{name: things, dataset: open.t0, key_column: id, columns: {n: n, m: m}}]}
groups: [{name: some, members: [guest], view: {datasets: ["open.*"], object_types: ["*"]}}]
"""


async def test_a_restricted_viewer_takes_as_many_statements_for_a_large_answer_as_for_a_small_one(hw):
    async def grow(size):
        await hw.import_sql(
            "".join(
                f"""CREATE TABLE hidden.t{n} AS SELECT id, n, m FROM hidden.root WHERE n > 0;
                CREATE TABLE open.t{n} AS SELECT id, n, m FROM hidden.t{n} JOIN open.base USING (id, n, m);"""
                for n in range(size)
            )
        )
        await hw.apply(THINGS)
        for name in ("hidden.root", *(f"{side}.t{n}" for n in range(size) for side in ("hidden", "open"))):
            await hw.sync(name, [{"id": n, "n": n, "m": n} for n in range(size)])
        return await (await hw.as_member("guest")).statements(WIDE)

    assert await grow(2) == await grow(12)


async def test_a_writer_cannot_rename_hidden_rows_into_view(hw):
    await hw.apply(
        "groups: [{name: g, members: [feeder], view: {datasets: 'open.*'}, write: {datasets: '*'}}]"
    )
    await hw.sync("hr.pay", [{"amount": 1}])
    feeder = await hw.as_member("feeder")
    rename = "mutation($sql: String!) { importSql(sql: $sql, origin: $sql) { __typename } }"
    refusal = await feeder.error(rename, sql="ALTER TABLE hr.pay RENAME TO open.pay")
    assert refusal["extensions"]["code"] == "FORBIDDEN"
    await feeder.query(rename, sql="ALTER TABLE hr.pay RENAME TO hr.wages")
    assert await feeder.one("{ datasets { totalCount } }") == {"totalCount": 0}
