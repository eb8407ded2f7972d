"""A review shows only what its caller may see, and is never SAFE about the rest."""

import json
from dataclasses import replace

import pytest

from headwater.model.access.viewers import SharedObject, Viewer
from tests.api.review.asking import REVIEW_SQL, by_name, outcomes, place, review_sql, what_if
from tests.harness import Headwater

PEOPLE = "CREATE VIEW pub.people AS SELECT id, town FROM pub.raw"
SCRIPTS = {
    "raw.sql": "CREATE TABLE pub.raw (id int, town text, kg int, spare int)",
    "people.sql": PEOPLE,
    "canary.sql": """CREATE TABLE canary.sites (canary_id int, kg int);
CREATE VIEW canary.all AS SELECT * FROM pub.people;
CREATE VIEW canary.towns AS SELECT town AS canary_town FROM canary.all;
CREATE VIEW canary.weights AS SELECT kg FROM pub.people JOIN canary.sites ON id = canary_id;""",
    "mixed.sql": """CREATE VIEW pub.behind AS SELECT lower(canary_town) AS place FROM canary.towns;
CREATE VIEW pub.plain AS SELECT town FROM pub.people;""",
    "last.sql": "CREATE VIEW pub.last AS SELECT place FROM pub.behind",
    "canary_report.sql": "SELECT canary_town FROM canary.towns",
}


@pytest.fixture
async def analyst(hw):
    for origin, sql in SCRIPTS.items():
        await hw.import_sql(sql, origin)
    await hw.apply('groups: [{name: analysts, members: [ann], view: {datasets: ["pub.*"]}}]')
    return await hw.as_member("ann")


async def test_hidden_assets_are_counted_and_what_is_behind_them_is_listed(analyst):
    for review in (
        await review_sql(analyst, PEOPLE.replace(", town", ""), "people.sql"),
        await what_if(analyst, "pub.people.town", "DROP"),
    ):
        assert "canary" not in json.dumps(review)
        assert outcomes(review) == {
            "pub.plain": "BREAKS",
            "pub.people": "SCHEMA",
            **dict.fromkeys(("pub.behind", "pub.last"), "BLOCKED"),
        }
        assert place(by_name(review)["pub.plain"]) == ("mixed.sql", 2, ["town"])
        assert review["restricted"] == 3


async def test_reasons_are_withheld_only_behind_what_is_hidden(analyst):
    found = by_name(await what_if(analyst, "pub.people.town", "DROP"))
    assert found["pub.people"]["reason"] == "It loses town."
    assert found["pub.plain"]["reason"].startswith("pub.people.town is gone.")
    assert all("may not see" in found[name]["reason"] for name in ("pub.behind", "pub.last"))


async def test_only_a_hidden_asset_that_is_touched_makes_the_verdict_unknown(analyst):
    untouched = await what_if(analyst, "pub.raw.spare", "DROP")
    assert (untouched["verdict"], untouched["restricted"]) == ("SAFE", 0)
    # The new column makes a name ambiguous in one hidden view, and a `*` carries it into another.
    added = await review_sql(analyst, PEOPLE.replace("town", "town, kg"), "people.sql")
    assert (added["verdict"], added["restricted"], outcomes(added)) == (
        "UNKNOWN",
        2,
        {"pub.people": "SCHEMA"},
    )


async def test_an_origin_that_may_not_be_read_is_like_an_unknown_one(analyst):
    for sql in ("SELECT 1 +", "CREATE VIEW pub.plain AS SELECT id FROM pub.people", SCRIPTS["mixed.sql"]):
        known, unknown = [await review_sql(analyst, sql, origin) for origin in ("canary.sql", "nobody.sql")]
        assert json.dumps(known).replace("canary", "nobody") == json.dumps(unknown).replace(
            "canary", "nobody"
        )


async def test_the_callers_sql_is_not_bound_to_hidden_tables(analyst):
    for sql in (
        "CREATE VIEW pub.people AS SELECT r.id, r.town, s.* FROM pub.raw r, canary.sites s",
        "CREATE VIEW pub.people AS SELECT r.id, s.guess AS town FROM pub.raw r, canary.sites s",
        f"{PEOPLE}; CREATE OR REPLACE VIEW canary.sites AS SELECT 1 AS x",
        f"{PEOPLE}; DROP TABLE canary.sites",
    ):
        hidden, absent = [
            await review_sql(analyst, sql.replace("sites", name), "people.sql") for name in ("sites", "nones")
        ]
        assert json.dumps(hidden).replace("sites", "nones") == json.dumps(absent)
        assert hidden["verdict"] != "SAFE"
        assert "canary" not in json.dumps(hidden).replace("canary.sites", "")


async def test_a_shared_link_is_refused(hw):
    link = replace(hw.writer, viewer=Viewer(None, shared=SharedObject(1, 1)))
    error = await Headwater(link, hw.folder).error(REVIEW_SQL, sql=PEOPLE, origin="people.sql")
    assert error["extensions"]["code"] == "FORBIDDEN"
