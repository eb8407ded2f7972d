"""What a release stored gives the same answers on today's code: its database, and a backup of it."""

import shutil

import pytest

from headwater.store.migrate import migrations
from tests.conftest import new_database
from tests.harness import ORCHARD, Command
from tests.http_api import IMPORT, SYNC, Api
from tests.releases.checkout import RELEASES, released_command
from tests.writing.openlineage.events import copies, dataset, event, renamed_from, symlinks

pytestmark = pytest.mark.xdist_group("releases")

WRITES = """mutation {
  a: editObject(type: "Tree", key: "007", set: {variety: "Bramley", planter: "Ann"}, action: {action: "regraft"}) { id }
  b: editObject(type: "Tree", key: "8", unset: ["height"]) { id }
  c: editObject(type: "Tree", key: "new", set: {grade: "C"}) { id }
  d: deleteObject(type: "Plot", key: "2") { id }
  e: editLink(type: "Tree", key: "007", link: "rootstock", targetKey: "8") { id }
  f: appendTelemetry(type: "Tree", key: "8", property: "moisture",
                     points: {at: "2026-09-03T00:00:00Z", value: 7}) { id }
  g: unmark(marking: "personal", dataset: "staging.living", column: "planter") { id }
  h: unmark(marking: "personal", dataset: "staging.living", column: "planter", undo: true) { id }
  i: createDashboard(name: "Frost", description: "Nights below zero", tags: ["weather"]) { id }
}"""
SCRIPT = """CREATE TABLE lab.samples (id int, ph numeric); CREATE VIEW lab.all_plots AS SELECT * FROM farm.plots;
CREATE VIEW lab.broken AS SELECT nothing FROM lab.samples"""
EVENTS = [
    event("START", "press#1", 0, ["apples"], ["juice"]),
    event(
        "COMPLETE",
        "press#1",
        1,
        [dataset("apples", "kg")],
        [dataset("juice", "l", columnLineage=copies(l="apples.kg"))],
    ),
    event("FAIL", "press#2", 2, ["apples"], ["juice"]),
    event(
        "COMPLETE",
        "bottle#1",
        3,
        ["juice"],
        ["cider"],
        sql={"query": "INSERT INTO cider (l) SELECT l FROM juice"},
    ),
    event("COMPLETE", "bottle#2", 4, ["juice"], [dataset("cider", symlinks=symlinks("cellar.cider"))]),
    event("START", "move#1", 5, [], [dataset("must", lifecycleStateChange=renamed_from("juice"))]),
]

_COLUMNS = "columns { dataset { name } name }"
_SOURCE = """key kind ... on ProjectionSource { datasetVersion { number } run { id } row { line data } }
  ... on EditSource { commit { id committedAt requestedBy { name type } action { action } } }"""
QUESTIONS = {
    "datasets": f"""{{ datasets {{ nodes {{ id namespace name description tags datasetType rowCount lastSyncAt
      columns {{ id name dataType markings unmarked origins {{ complete {_COLUMNS} }} }}
      versions {{ nodes {{ id number createdAt rowCount schema {{ name dataType }} inputs {{ id }} producer {{ id }}
        rows {{ nodes {{ index line data }} }} }} }}
      syncs {{ nodes {{ status error syncType rowCount }} }} }} }} }}""",
    "lineage": """{ assets { nodes { id kind name description tags
      lineage(upstreamDepth: 1, downstreamDepth: 0) { edges { source { id } target { id }
        derivations { capture origin sql columnsKnown problems { message } createdAt createdBy pipeline { name } }
        columns { source { id } target { id } flows function expression } } } } } }""",
    "past": """{ dataset(name: "cider") { upstream(asOf: "2025-03-01T09:03:30Z") { nodes { name } } } }""",
    "objects": f"""{{ objectTypes {{ nodes {{ name objects {{ nodes {{ id key title properties
      links {{ nodes {{ linkType {{ name }} target {{ key }} createdBy }} }}
      lineage {{ properties {{ name value removed source {{ {_SOURCE} }} replaced {{ value }}
        origins {{ {_COLUMNS} }} }} }} }} }} }} }} }}""",
    "runs": "{ runs { nodes { id status startedAt endedAt error } } }",
    "viewer": "{ viewer { principal { name type } groups clearances admin sharedObject { key properties } } }",
    "tokens": "{ tokens { nodes { id principal { name } admin active createdAt revokedAt } } }",
    "definitions": "{ definitions { kind name body } }",
}


def answers(url, tokens):
    return {
        (who, name): Api(url, token).response(query)
        for who, token in tokens.items()
        for name, query in QUESTIONS.items()
    }


def fill(admin):
    admin.one(IMPORT, sql=SCRIPT, origin="lab.sql")
    assert "errors" not in admin.response(WRITES)
    for rows, how in (
        ([{"id": 1, "ph": 6.5}, {"id": 2, "ph": 7}], "SNAPSHOT"),
        ([{"id": 3, "ph": None}], "APPEND"),
    ):
        assert admin.one(SYNC, dataset="lab.samples", rows=rows, how=how)["error"] is None
    assert (
        admin.one(SYNC, dataset="farm.trees", rows=[{"id": "8", "height": 2.75}], how="UPDATE")["error"]
        is None
    )
    assert admin.one(SYNC, dataset="farm.plots", rows=[{"id": "x", "name": "bad"}])["status"] == "ABORTED"
    for lineage_event in EVENTS:
        admin.post("/api/v1/lineage", lineage_event).raise_for_status()
    tokens = {name: admin.new_token(name).token for name in ("picker-app", "agronomy-app", "former")}
    tokens["link"] = admin.one('mutation { shareObject(type: "Tree", key: "007") { secret } }')["secret"]
    return tokens | {"admin": admin.token}


@pytest.fixture(scope="module", params=RELEASES)
def stored(request, postgres_url, tmp_path_factory):
    """The release's database, the folder with its workspace and backup, its tokens, and what it answered."""
    folder = tmp_path_factory.mktemp("stored")
    shutil.copytree(ORCHARD, folder, dirs_exist_ok=True)
    with new_database(postgres_url) as (name, url):
        released = released_command(request.param, url, folder)
        released("apply", "headwater.yaml")
        with released.serving() as address:
            tokens = fill(Api(address).new_token("admin", admin=True))
            released("token", "revoke", "former")
            answered = answers(address, tokens)
        released("backup", "backup.zip")
        assert [key for key, answer in answered.items() if "errors" in answer and key[0] == "admin"] == []
        assert answered["former", "viewer"]["errors"][0]["extensions"]["code"] == "UNAUTHENTICATED"
        yield name, folder, tokens, answered


def check_history(admin):
    """What the release overwrote is unknown, and says so. From the upgrade on, the past is kept."""
    edit = admin.one(
        '{ commits(type: "Tree", key: "007") { nodes { kind committedAt properties changes { complete } } } }'
    )
    assert [(commit["kind"], commit["properties"], commit["changes"]) for commit in edit["nodes"]] == [
        ("LINK", ["rootstock"], {"complete": False}),
        ("EDIT", ["variety", "planter"], {"complete": False}),
    ]
    state = 'query($at: DateTime!) { objectAt(type: "Tree", key: "007", at: $at) { properties } }'
    (error,) = admin.response(state, at=edit["nodes"][1]["committedAt"])["errors"]
    assert error["extensions"]["code"] == "UNKNOWN_PAST" and "earlier edits" in error["message"]
    edited = admin.one(
        """mutation { editObject(type: "Tree", key: "007", set: {variety: "Cox"}) {
          history { complete knownSince nodes { before after } }
            lineage { property(name: "planter") { changedAt } } } }"""
    )
    history = edited["history"]
    assert (history["complete"], history["nodes"]) == (False, [{"before": "Bramley", "after": "Cox"}])
    assert edited["lineage"]["property"] == {"changedAt": None}
    assert admin.one(state, at=history["knownSince"])["properties"]["variety"] == "Bramley"

    rows = admin.one('{ dataset(name: "farm.plots") { version { rows { nodes { data } } } } }')["version"][
        "rows"
    ]
    reordered = [row["data"] for row in reversed(rows["nodes"])]
    synced = admin.one(
        """mutation($rows: [JSON!]!) { syncRows(dataset: "farm.plots", rows: $rows) {
          affectedObjects { totalCount } version { rows { nodes { data } } } } }""",
        rows=reordered,
    )
    assert [row["data"] for row in synced["version"]["rows"]["nodes"]] == reordered
    assert synced["affectedObjects"] == {"totalCount": 0}


@pytest.mark.parametrize("way", ["database", "backup"])
def test_a_released_store_gives_the_same_answers_and_takes_new_writes(stored, postgres_url, way):
    name, folder, tokens, answered = stored
    with new_database(postgres_url, name if way == "database" else "template0") as (_, url):
        today = Command(url, folder)
        if way == "backup":
            today("restore", "backup.zip")
        with today.serving() as address:
            now = answers(address, tokens)
            for key in answered:
                # The hints that come with a null are no part of the answer.
                now[key].pop("extensions", None)
                assert now[key] == answered[key], key

            admin = Api(address, tokens["admin"])
            survey = admin.one(
                """{ dataset(name: "farm.moisture") {
                  credential { name } syncs { nodes { trigger credential { name } } } } }"""
            )
            assert survey == {
                "credential": {"name": "survey"},
                "syncs": {"nodes": [{"trigger": None, "credential": None}]},
            }
            found = admin.one('{ searchObjects(text: "bramley") { nodes { key } } }')
            assert found == {"nodes": [{"key": "007"}]}
            check_history(admin)
            assert "Nothing to do" in today("apply", "headwater.yaml").stdout
            assert admin.post("/api/v1/lineage", EVENTS[1]).json()["new"] is False
            admin.post("/api/v1/lineage", event("COMPLETE", "move#1", 6)).raise_for_status()
            assert admin.one('{ dataset(name: "juice") { name } }') == {"name": "must"}
            admin.one(SYNC, dataset="farm.plots", rows=[{"id": 4, "name": "New", "depth": 2}], how="APPEND")
            view = admin.one('{ dataset(name: "lab.all_plots") { columns { name } } }')
            assert [column["name"] for column in view["columns"]] == ["id", "name", "depth"]

            trees = admin.one("""{ dataset(name: "farm.trees") { version {
              diff { nodes { kind key } } producer { ... on Sync { rowsChanged } } } } }""")["version"]
            assert trees == {
                "diff": {"nodes": [{"kind": "CHANGED", "key": "8"}]},
                "producer": {"rowsChanged": None},
            }
            back = 'mutation { revertDataset(dataset: "farm.trees", toVersion: 1) { error rowCount rowsChanged } }'
            assert admin.one(back) == {"error": None, "rowCount": 3, "rowsChanged": 1}

            erased = admin.one('mutation { eraseObject(type: "Tree", key: "8") { edits points } }')
            assert erased["edits"] == 2 and erased["points"] >= 1
            stored_rows = "versions { nodes { rowCount rows { nodes { data } } } }"
            for version in admin.one(f'{{ dataset(name: "farm.trees") {{ {stored_rows} }} }}')["versions"][
                "nodes"
            ]:
                keys = [row["data"]["id"] for row in version["rows"]["nodes"]]
                assert len(keys) == version["rowCount"] == 2 and "8" not in keys


def test_no_released_migration_is_edited(stored):
    _, folder, _, _ = stored
    released = list(folder.glob("headwater-*/src/headwater/store/migrations/*.sql"))
    today = migrations()
    assert (
        released
        and [file.name for file in released if file.read_text("utf-8") != today[int(file.name[:4])]] == []
    )
