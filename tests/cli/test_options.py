"""What all commands have in common: their help, and --encoding."""

import json

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from headwater.cli.main import app

ROWS = '{ dataset(name: "towns") { version { rows { nodes { data } } } } }'
GUESS = "is not UTF-8, so it was read as Windows-1252 (cp1252)"


def command_lines(command, words=()):
    yield words
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from command_lines(command.get_command(None, name), (*words, name))


def test_no_help_shows_a_flag_as_taking_a_value():
    helps = {
        words: CliRunner().invoke(app, [*words, "--help"]).output for words in command_lines(get_command(app))
    }
    assert "--allow-drop" in helps["import", "postgres"]
    assert [words for words, text in helps.items() if "<bool>" in text or "--help" not in text] == []


def town(headwater):
    (row,) = json.loads(headwater("query", ROWS).stdout)["data"]["dataset"]["version"]["rows"]["nodes"]
    return row["data"]["name"]


def test_sync_names_a_guessed_encoding_once_and_takes_the_right_one(headwater):
    (headwater.folder / "towns.csv").write_bytes("name\nČeské Budějovice\n".encode("cp1250"))
    guessed = headwater("sync", "towns", "towns.csv").stderr
    assert guessed.count(f"towns.csv {GUESS}") == 1
    assert "`read: {encoding: ...}` or with --encoding" in guessed
    assert "not a known encoding" in headwater("sync", "towns", "towns.csv", "--encoding", "x", code=1).stderr
    assert headwater("sync", "towns", "towns.csv", "--encoding", "cp1250").stderr == ""
    assert town(headwater) == "České Budějovice"


def test_apply_reads_each_file_in_its_own_encoding_or_else_in_the_given_one(headwater):
    (headwater.folder / "towns.csv").write_bytes("name\nČeské Budějovice\n".encode("cp1250"))
    (headwater.folder / "a.sql").write_bytes('CREATE VIEW "města" AS SELECT name FROM towns'.encode("cp1250"))
    (headwater.folder / "b.sql").write_bytes(
        'CREATE VIEW "города" AS SELECT name FROM towns'.encode("cp1251")
    )
    (headwater.folder / "headwater.yaml").write_text(
        "datasets: [{name: towns, file: towns.csv}]\nsql: [{file: a.sql}, {file: b.sql, encoding: cp1251}]"
    )
    assert headwater("apply", "headwater.yaml").stderr.count(GUESS) == 2
    assert headwater("apply", "headwater.yaml", "--encoding", "cp1250").stderr == ""
    assert town(headwater) == "České Budějovice"
    impact = json.loads(headwater("impact", "towns", "--format", "json").stdout)
    assert sorted(asset["name"] for asset in impact["affected"]) == ["města", "города"]


EVENT = {
    "eventTime": "2026-01-01T00:00:00Z",
    "job": {"namespace": "jobs", "name": "copy"},
    "inputs": [{"namespace": "default", "name": "města"}],
}


@pytest.mark.parametrize(
    ("command", "text"),
    [("sql", 'CREATE TABLE "města" (a int)'), ("openlineage", json.dumps(EVENT, ensure_ascii=False))],
    ids=["sql", "openlineage"],
)
def test_imports_and_queries_take_an_encoding(headwater, command, text):
    (headwater.folder / "input").write_bytes(text.encode("cp1250"))
    (headwater.folder / "query").write_bytes('{ dataset(name: "města") { name } }'.encode("cp1250"))
    assert headwater("import", command, "input", "--encoding", "cp1250").stderr == ""
    answer = json.loads(headwater("query", "query", "--encoding", "cp1250").stdout)
    assert answer["data"] == {"dataset": {"name": "města"}}
