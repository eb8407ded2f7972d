"""What release 0.2.0 left uncovered in a store is covered when today's code opens it."""

import json
import zipfile

import pytest

from tests.conftest import new_database
from tests.harness import Command
from tests.http_api import IMPORT, SYNC, Api
from tests.releases.checkout import released_command
from tests.writing.openlineage.events import dataset, event

pytestmark = pytest.mark.xdist_group("repairs")

RENAME = "ALTER TABLE {table} RENAME COLUMN %s TO %s"
# Each import replaces the one before, so only the last is still stored. None stands for a sync with the old header.
RENAMES = {
    "resynced": [RENAME % ("email", "address"), None],
    "chained": [RENAME % ("email", "tmp"), RENAME % ("id", "email"), "SELECT 1"],
    "swapped": [RENAME % ("email", "tmp"), RENAME % ("id", "email"), RENAME % ("tmp", "id")],
    "shifted": [RENAME % ("email", "tmp"), "ALTER TABLE {table} DROP COLUMN id", None],
}
# Renames that the release took for dropping and adding a column, each with the name that the values then have.
NOT_CARRIED_OUT = {
    "moved": (RENAME % ("email", "contact") + "; ALTER TABLE moved RENAME TO moved_2", "contact"),
    "moved_first": (
        'ALTER TABLE moved_first RENAME TO m; ALTER TABLE ONLY m RENAME "email" TO "contact"',
        "contact",
    ),
    "taken": ("ALTER TABLE taken DROP COLUMN city;" + RENAME % ("email", "city"), "city"),
}
OTHERS = ("report", "star", *NOT_CARRIED_OUT)
TABLES = [f"{way}_{marked}" for way in RENAMES for marked in ("defined", "derived")]
WORKSPACE = {
    "datasets": [
        {"name": name, "columns": {"email": {"markings": ["pii"]}}}
        for name in (
            "source",
            "untouched",
            "starred",
            *NOT_CARRIED_OUT,
            *(table for table in TABLES if table.endswith("defined")),
        )
    ],
    "groups": [
        {"name": "all", "members": ["clerk"], "view": {"datasets": ["*"], "object_types": ["*"]}},
        {
            "name": "own",
            "members": ["tenant"],
            "view": {"datasets": ["mine.*"]},
            "write": {"datasets": ["mine.*"]},
        },
    ],
}
ORACLE = "oracle:thin:app/s3cret@db.example:1521"
ROWS = "query($d: String!) { dataset(name: $d) { versions { nodes { rows { nodes { data } } } } } }"


def sync(admin, table):
    assert (
        admin.one(SYNC, dataset=table, rows=[{"id": 1, "email": "canary", "city": "Ghent"}])["error"] is None
    )


def shown(clerk, table):
    versions = clerk.one(ROWS, d=table)["versions"]["nodes"]
    return [row["data"] for version in versions for row in version["rows"]["nodes"]]


def uncover(admin, tenant):
    for table in ("source", "untouched", "starred", *TABLES):
        sync(admin, table)
    for table in TABLES:
        way, marked = table.split("_")
        if marked == "derived":
            admin.one(
                IMPORT,
                sql=f"INSERT INTO {table} (email, city) SELECT email, city FROM source",
                origin=f"fill {table}",
            )
        for sql in RENAMES[way]:
            admin.one(IMPORT, sql=sql.format(table=table), origin=table) if sql else sync(admin, table)
    admin.one(
        IMPORT, sql="CREATE TABLE report AS SELECT email AS contact FROM resynced_defined", origin="report"
    )
    admin.one(SYNC, dataset="report", rows=[{"contact": "canary"}])
    for table, (sql, name) in NOT_CARRIED_OUT.items():
        sync(admin, table)
        admin.one(IMPORT, sql=sql.format(table=table), origin=table)
        admin.one(SYNC, dataset=table, rows=[{"zip": "9000", name: "canary"}])
    admin.one(IMPORT, sql="CREATE VIEW star AS SELECT * FROM starred", origin="star")
    admin.one(IMPORT, sql=(RENAME % ("email", "contact")).format(table="starred"), origin="starred")
    sync(admin, "star")
    admin.one(IMPORT, sql="CREATE TABLE hr.pay (secret int); CREATE TABLE mine.base (id int)", origin="hr")
    tenant.one(
        IMPORT,
        sql="CREATE TABLE mine.t (LIKE hr.pay); CREATE VIEW mine.b AS SELECT * FROM mine.base",
        origin="t",
    )
    inputs = [dataset("HERD", namespace=ORACLE), dataset("FLOCK", namespace=ORACLE.replace("app", "two"))]
    inputs.append(dataset("FLOCK", namespace="oracle:thin:two@db.example:1521"))
    admin.post("/api/v1/lineage", event("COMPLETE", "copy#1", 0, inputs, ["herd"])).raise_for_status()
    admin.one(
        IMPORT,
        sql="CREATE TABLE far AS SELECT id, 'host=db user=a password=s3cret' FROM source",
        origin="far",
    )


@pytest.fixture(scope="module")
def uncovered(postgres_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("uncovered")
    (folder / "headwater.yaml").write_text(json.dumps(WORKSPACE))
    with new_database(postgres_url) as (name, url):
        released = released_command("0.2.0", url, folder)
        released("apply", "headwater.yaml")
        with released.serving() as address:
            admin = Api(address).new_token("admin", admin=True)
            clerk = admin.new_token("clerk")
            uncover(admin, admin.new_token("tenant"))
            assert [table for table in (*TABLES, *OTHERS) if "canary" not in str(shown(clerk, table))] == []
        released("backup", "backup.zip")
        yield name, folder, admin.token, clerk.token


@pytest.fixture(scope="module", params=["database", "backup"])
def upgraded(uncovered, postgres_url, request):
    name, folder, *tokens = uncovered
    with new_database(postgres_url, name if request.param == "database" else "template0") as (_, url):
        today = Command(url, folder)
        if request.param == "backup":
            today("restore", "backup.zip")
        with today.serving() as address:
            yield today, *(Api(address, token) for token in tokens)


def test_values_that_a_rename_uncovered_are_covered_again_and_no_others(upgraded):
    _, admin, clerk = upgraded
    for _ in ("as migrated", "with markings worked out anew"):
        assert [table for table in (*TABLES, *OTHERS) if "canary" in str(shown(clerk, table))] == []
        assert [
            table for table in TABLES if any(row.get("city") != "Ghent" for row in shown(clerk, table))
        ] == []
        assert all({"zip": "9000"} in shown(clerk, table) for table in NOT_CARRIED_OUT)
        assert shown(clerk, "untouched") == [{"id": 1, "city": "Ghent"}]
        for table in ("resynced_defined", "resynced_derived"):
            sync(admin, table)


def test_a_script_from_before_is_analysed_again_with_its_importers_rights(upgraded):
    _, admin, _ = upgraded
    admin.one(SYNC, dataset="mine.base", rows=[{"id": 1, "more": 2}])
    found = admin.response(
        '{ t: dataset(name: "mine.t") { columns { name } } b: dataset(name: "mine.b") { columns { name } } }'
    )
    assert found["data"] == {"t": {"columns": []}, "b": {"columns": [{"name": "id"}, {"name": "more"}]}}


def test_stored_passwords_are_dropped_and_later_events_find_the_same_dataset(upgraded):
    today, admin, _ = upgraded
    later = event("COMPLETE", "copy#2", 1, [dataset("HERD", namespace=ORACLE)], ["herd2"])
    admin.post("/api/v1/lineage", later).raise_for_status()
    herd = admin.one(
        'query($ns: String) { dataset(name: "HERD", namespace: $ns) { namespace downstream { totalCount } } }',
        ns=ORACLE,
    )
    assert herd == {"namespace": "oracle:thin:app@db.example:1521", "downstream": {"totalCount": 2}}
    assert admin.one('{ dataset(name: "herd") { upstream { totalCount } } }')["upstream"]["totalCount"] == 3
    today("backup", "after.zip")
    with zipfile.ZipFile(today.folder / "after.zip") as archive:
        assert [table for table in archive.namelist() if b"s3cret" in archive.read(table)] == []
