"""Work that is done later has the rights of whoever asked for it."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import headwater
from headwater.model.access.tokens import digest_of
from headwater.model.errors import ForbiddenError
from headwater.store.access import tokens
from headwater.writing.access.tokens import create_token, revoke_tokens
from tests.harness import Headwater
from tests.writing.openlineage.events import NAMESPACE, dataset, event, outcomes, renamed_from, send, symlinks

WORKSPACE = """
groups:
  - name: tenants
    members: [MEMBER]
    view: {datasets: ["mine.*"], pipelines: ["mine*"]}
    write: {datasets: ["mine.*"], pipelines: ["mine*"]}
    ingest: {datasets: ["mine.*", "inbox.*"], pipelines: ["mine*"]}
  - {name: feeders, members: [feeder], write: {datasets: ["mine.base"]}}
"""
STAR = "CREATE VIEW mine.b AS SELECT * FROM mine.base"


@pytest.fixture
async def tenant(hw):
    await hw.apply(WORKSPACE.replace("MEMBER", "tenant"))
    await hw.import_sql("CREATE TABLE hr.salaries (id int, bonus int)", "hr")
    await hw.sync("mine.base", [{"id": 1}])
    return await hw.as_member("tenant")


async def columns(hw, name):
    found = await hw.one("query($n: String!) { dataset(name: $n) { columns { name } } }", n=name)
    return [column["name"] for column in found["columns"]]


async def widen_base(hw):
    assert (await hw.sync("mine.base", [{"id": 1, "more": 2}]))["status"] == "COMMITTED"


async def test_a_script_is_analysed_again_without_what_its_author_cannot_see(hw, tenant):
    await tenant.import_sql(f"CREATE TABLE mine.t (LIKE hr.salaries); {STAR}", "like")
    await widen_base(hw)
    assert await columns(hw, "mine.t") == []
    assert await columns(hw, "mine.b") == ["id", "more"]


async def test_a_script_that_is_analysed_again_alters_nothing_hidden(hw, tenant):
    await tenant.import_sql(f"SET search_path = mine, hr; ALTER TABLE salaries DROP COLUMN bonus; {STAR}")
    await widen_base(hw)
    assert await columns(hw, "hr.salaries") == ["id", "bonus"]


async def test_the_rights_are_the_authors_and_not_those_of_whoever_changed_the_columns(hw, tenant):
    await hw.import_sql("CREATE VIEW hr.copy AS SELECT * FROM mine.base")
    await widen_base(await hw.as_member("feeder"))
    assert await columns(hw, "hr.copy") == ["id", "more"]


async def test_groups_that_a_jwt_claimed_count_when_its_script_is_analysed_again(hw, tenant):
    viewer = await tokens.viewer_named(hw.writer.database, "visitor", ["tenants"], False)
    await Headwater(replace(hw.writer, viewer=viewer), hw.folder).import_sql(STAR)
    await widen_base(hw)
    assert await columns(hw, "mine.b") == ["id", "more"]


@pytest.mark.parametrize("author", ["member", "administrator"])
async def test_a_script_whose_author_has_lost_the_rights_is_a_gap_until_it_is_imported_again(
    hw, tenant, author
):
    if author == "member":
        await tenant.import_sql(STAR)
        await hw.apply(WORKSPACE.replace("MEMBER", "successor"))
    else:
        secret = (await create_token(hw.writer, "ops", admin=True)).secret
        viewer = await tokens.holder(hw.writer.database, digest_of(secret))
        await Headwater(replace(hw.writer, viewer=viewer), hw.folder).import_sql(STAR)
        await revoke_tokens(hw.writer, principal="ops")
    await widen_base(hw)
    impact = '{ dataset(name: "mine.base") { column(name: "more") { impact { complete } } } }'
    assert await columns(hw, "mine.b") == ["id"]
    assert (await hw.one(impact))["column"]["impact"] == {"complete": False}
    lineage = await hw.one(
        '{ dataset(name: "mine.b") { lineage { edges { derivations { problems { message } } } } } }'
    )
    assert "Import it again" in str(lineage)

    await hw.import_sql(STAR)
    assert await columns(hw, "mine.b") == ["id", "more"]
    assert (await hw.one(impact))["column"]["impact"] == {"complete": True}


@pytest.mark.parametrize(
    ("sql", "origin"),
    [("SELECT 1", "hr"), ("DROP PROCEDURE mine.payroll", "other")],
    ids=["origin", "routine"],
)
async def test_a_script_cannot_end_what_is_said_of_a_hidden_dataset(hw, tenant, sql, origin):
    body = "INSERT INTO hr.log (id) SELECT id FROM hr.salaries"
    await hw.import_sql(f"CREATE PROCEDURE mine.payroll() LANGUAGE SQL AS $$ {body} $$", "payroll")
    document = (
        "mutation($s: String!, $o: String!) { importSql(sql: $s, origin: $o) { problems { message } } }"
    )
    assert (await tenant.error(document, s=sql, o=origin))["extensions"]["code"] == "FORBIDDEN"


@pytest.mark.parametrize("holding", ["rows", "a source"])
async def test_an_event_cannot_bring_hidden_rows_under_a_name_that_its_sender_views(hw, tenant, holding):
    if holding == "rows":
        sync = 'mutation($ns: String) { syncRows(dataset: "inbox.mail", namespace: $ns, rows: [{a: 1}]) { status } }'
        await hw.query(sync, ns=NAMESPACE)
    else:
        given = {"name": "inbox.mail", "namespace": NAMESPACE, "file": str(hw.write("mail.csv", "a\n1\n"))}
        await hw.query("mutation($d: DatasetDefinition!) { defineDataset(input: $d) { id } }", d=given)
    renaming = dataset("mine.mail", lifecycleStateChange=renamed_from("inbox.mail"))
    for output in (renaming, dataset("mine.mail", symlinks=symlinks("inbox.mail"))):
        (outcome,) = await outcomes(tenant, event("COMPLETE", "mine_job#1", 0, [], [output]))
        assert isinstance(outcome, ForbiddenError)

    await send(tenant, event("START", "mine_job#2", 0, [], [renaming]))
    await send(hw, event("COMPLETE", "mine_job#2", 1))
    assert await hw.one('{ dataset(name: "inbox.mail") { name } }') == {"name": "inbox.mail"}


def test_only_the_places_that_the_docs_justify_act_as_an_administrator():
    root = Path(headwater.__file__).parent
    acting = re.compile(r"\bOWNER\b(?!\.name)|admin=True")
    found = {
        file.relative_to(root).as_posix()
        for file in root.rglob("*.py")
        # There, OWNER is a word of SQL.
        if "analysis" not in file.relative_to(root).parts
        for line in file.read_text("utf-8").splitlines()
        if acting.search(line) and "import " not in line
    }
    section = (
        (Path(__file__).parents[3] / "docs/reference/access.md")
        .read_text("utf-8")
        .partition("## Whose rights")[2]
    )
    assert found - {"model/access/viewers.py"} == set(
        re.findall(r"`([\w/]+\.py)`", section.partition("\n## ")[0])
    )
