"""Importers and row sources from other packages, found through their entry points."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1] / "examples" / "plugin"
SHEET = "source_table,source_column,target_table,target_column\n"
UPSTREAM = '{ dataset(name: "mart.sales") { upstream { nodes { name } } } }'

# One worker, so that the package is built once.
pytestmark = pytest.mark.xdist_group("plugins")


@pytest.fixture(scope="module")
def example_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    install = ["install", "--quiet", "--no-index", "--no-build-isolation", "--no-deps", "--target", folder]
    subprocess.run([sys.executable, "-m", "pip", *install, EXAMPLE], check=True)
    return folder


def add_site(command, folder):
    command.env["PYTHONPATH"] = os.pathsep.join(filter(None, [command.env.get("PYTHONPATH"), str(folder)]))


def add_package(command, name, entry_points, code=""):
    """Lay a package out as an installer would."""
    info = command.folder / "site" / f"{name}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(entry_points)
    (info.parent / f"{name}.py").write_text(code)
    add_site(command, info.parent)


def ask(command, query):
    (value,) = json.loads(command("query", query).stdout)["data"].values()
    return value


def test_an_installed_importer_is_a_command_whose_reports_replace_its_earlier_ones(headwater, example_site):
    assert "No such command" in headwater("import", "mappings", "x.csv", code=2).stderr
    add_site(headwater, example_site)
    assert (
        "mappings      Store the column lineage in a mapping sheet." in headwater("import", "--help").stdout
    )
    sheet = headwater.folder / "sheet.csv"

    sheet.write_bytes(f"{SHEET}prodej,částka,mart.sales,total\n".encode("cp1250"))
    assert (
        "1 report: 1 derivation added"
        in headwater("import", "mappings", sheet, "--encoding", "cp1250").stdout
    )
    assert "mart.sales: values of total" in headwater("impact", "prodej", "částka").stdout

    sheet.write_text(f"{SHEET}orders,amount,mart.sales,total\norders,,mart.sales,day\n")
    assert "Line 3 of" in headwater("import", "mappings", sheet, code=1).stderr
    sheet.write_text(f"{SHEET}orders,amount,mart.sales,total\n")
    assert "1 replaced" in headwater("import", "mappings", sheet).stdout
    assert ask(headwater, UPSTREAM)["upstream"]["nodes"] == [{"name": "orders"}]


def test_an_installed_row_source_supplies_objects_and_a_failure_keeps_the_last_rows(headwater, example_site):
    with closing(sqlite3.connect(headwater.folder / "boats.db")) as database, database:
        database.execute("CREATE TABLE boats (id text, length real)")
        # Several batches, which SQLite only allows from one thread.
        database.executemany("INSERT INTO boats VALUES (?, ?)", [(f"{n:05}", n / 2) for n in range(10_001)])
    (headwater.folder / "headwater.yaml").write_text("""
datasets:
  - {name: boats, source: sqlite, options: {database: boats.db, query: SELECT * FROM boats}}
object_types:
  - name: Boat
    primary_key: id
    properties: {id: text, length: number}
    projections: [{name: main, dataset: boats, key_column: id, columns: {length: length}}]
""")
    missing = headwater("apply", "headwater.yaml", code=1).stderr
    assert "headwater.yaml:3: There is no row source 'sqlite'" in missing

    add_site(headwater, example_site)
    assert "Synced boats: 10,001 rows." in headwater("apply", "headwater.yaml").stdout
    (headwater.folder / "boats.db").unlink()
    failed = headwater("sync", "boats", code=1).stderr
    assert "The row source 'sqlite' failed with OperationalError" in failed
    assert "unable to open database file" in failed
    assert "length = 3.5" in headwater("explain", "Boat", "00007").stdout


def test_a_secret_reaches_a_row_source_and_stays_out_of_its_rows_and_errors(headwater):
    secret = headwater.env["VAULT_KEY"] = "correct-horse-battery"
    code = """
import headwater
def rows(request):
    yield {"dataset": request.dataset, "link": f"/?key={request.secret}"}
    if kind := request.options.get("fail"):
        raise {"known": headwater.DataError, "unknown": SystemExit}[kind](f"{request.secret} was refused")
"""
    add_package(headwater, "vault", "[headwater.sources]\nvault = vault:rows", code)
    ask(
        headwater,
        """mutation { define(input: {
          credentials: {name: "key", service: "vault", type: API_KEY, secretEnv: "VAULT_KEY"}
          datasets: [
            {name: "good", credential: "key", source: "vault"}
            {name: "known", credential: "key", source: "vault", options: {name: "fail", value: "known"}}
            {name: "unknown", credential: "key", source: "vault", options: {name: "fail", value: "unknown"}}]
        }) { added { name } } }""",
    )
    synced = ask(
        headwater, 'mutation { syncDataset(dataset: "good") { version { rows { nodes { data } } } } }'
    )
    assert synced["version"]["rows"]["nodes"] == [{"data": {"dataset": "good", "link": "/?key=[secret]"}}]
    for dataset in ("known", "unknown"):
        said = headwater("sync", dataset, code=1).stderr
        assert "[secret] was refused" in said
        assert secret not in said


def test_a_broken_or_rival_plug_in_spoils_no_other_command(headwater):
    points = "[headwater.importers]\nsql = {0}:run\ntwice = {0}:run\n{0} = {0}:run"
    add_package(headwater, "broken", points.format("broken"), "import no_such_driver")
    add_package(headwater, "odd", points.format("odd"), "def run(): return {'not': 'a report'}")
    assert "Cannot be loaded" in headwater("import", "--help").stdout
    broken = headwater("import", "broken", "a", "--b", code=1).stderr
    assert "No module named 'no_such_driver'" in broken
    assert "uninstall the package broken" in broken
    assert "broken and odd each have the importer 'twice'" in headwater("import", "twice", code=1).stderr
    assert "must be a headwater.Report" in headwater("import", "odd", code=1).stderr
    (headwater.folder / "a.sql").write_text("CREATE VIEW v AS SELECT a FROM t")
    assert "1 derivation added" in headwater("import", "sql", "a.sql").stdout
