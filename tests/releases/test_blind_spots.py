"""What release 0.2.0 analysed is analysed again by today's code, or shows as a gap."""

import json
from pathlib import Path

import pytest

from tests.harness import Command
from tests.releases.checkout import released_command

pytestmark = pytest.mark.xdist_group("blind spots")

SCRIPTS = {
    "1.sql": """CREATE TABLE crate (id int, kg int, note text, spare int); CREATE TABLE shed (id int);
        CREATE VIEW ids AS SELECT id FROM (SELECT id, note FROM crate) q;
        CREATE VIEW gone AS SELECT spare FROM crate; CREATE VIEW again AS SELECT spare FROM crate;
        CREATE TABEL copy AS SELECT id FROM shed""",
    "2.sql": "DROP VIEW gone; CREATE OR REPLACE VIEW again AS SELECT kg FROM crate",
}
CIDERY = Path(__file__).parents[1] / "importers/dbt/cidery.json"


def test_stored_scripts_are_analysed_again_and_a_dbt_project_is_a_gap_until_it_is_imported(
    database_url, tmp_path
):
    (tmp_path / "sql").mkdir()
    for name, sql in SCRIPTS.items():
        (tmp_path / "sql" / name).write_text(sql)
    (tmp_path / "manifest.json").write_text(json.dumps(json.loads(CIDERY.read_text())["manifest"]))
    released, today = released_command("0.2.0", database_url, tmp_path), Command(database_url, tmp_path)
    released("import", "sql", "sql")
    released("import", "dbt", "manifest.json", "--namespace", "dbt")
    assert "Nothing is affected" in released("impact", "crate", "note").stdout

    def answers():
        impact = "impact { gaps affected { nodes { effect asset { name } } } }"
        done = today("query", f"{{ datasets {{ nodes {{ namespace name columns {{ name {impact} }} }} }} }}")
        return done.stderr, {
            (dataset["namespace"], f"{dataset['name']}.{column['name']}"): (
                {node["asset"]["name"]: node["effect"] for node in column["impact"]["affected"]["nodes"]},
                column["impact"]["gaps"],
            )
            for dataset in json.loads(done.stdout)["data"]["datasets"]["nodes"]
            for column in dataset["columns"]
        }

    notice, found = answers()
    assert "earlier release" in notice
    assert found["default", "crate.note"] == ({"ids": "REFERENCE"}, [])
    assert found["default", "crate.kg"] == ({"again": "VALUES"}, [])
    assert found["default", "crate.spare"] == ({}, [])
    assert found["default", "shed.id"] == ({}, ["UNTRACED"])
    models = [key for key in found if key[0] == "dbt"]
    assert models and all("UNTRACED" in found[key][1] for key in models)

    today("import", "dbt", "manifest.json", "--namespace", "dbt")
    notice, found = answers()
    assert not notice
    assert any(not found[key][1] for key in models)
