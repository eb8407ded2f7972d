import logging
import os
import shutil
import subprocess
import sys
from functools import partial
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import sqlglot

from headwater.analysis import statements
from headwater.analysis.scripts.analyzer import analyze_script
from headwater.isolation import ProcessPool, isolating
from headwater.model.lineage.sql import Catalog, Script


def test_an_unexpected_exception_is_a_problem_and_is_logged_once_with_its_traceback(monkeypatch, caplog):
    def broken(*_):
        raise TypeError("a shape that nobody foresaw")

    monkeypatch.setattr(statements, "parse", broken)
    analysis = analyze_script(Script("load.sql", "SELECT a FROM t; SELECT b FROM u"), Catalog())
    assert ["(TypeError)" in problem.message for problem in analysis.problems] == [True, True]
    (record,) = caplog.records
    assert record.levelname == "ERROR"
    for part in ("'load.sql'", "Traceback", "in broken", "TypeError: a shape that nobody foresaw"):
        assert part in record.getMessage()


async def test_what_a_child_process_logs_reaches_the_servers_log(caplog):
    pool = ProcessPool(1)
    with isolating():
        assert await pool.run(os.getpid) != os.getpid()
        await pool.run(partial(logging.getLogger("headwater").error, "from the %s", "child"))
    assert [(record.name, record.getMessage()) for record in caplog.records] == [
        ("headwater", "from the child")
    ]


def test_compiled_modules_beside_sqlglots_sources_are_not_loaded(tmp_path):
    """`sqlglot[c]` puts them there. Python prefers them, and these would fail to load."""
    copy = shutil.copytree(Path(sqlglot.__file__).parent, tmp_path / "sqlglot")
    for name in ("parser", "tokenizer_core"):
        (copy / f"{name}{EXTENSION_SUFFIXES[0]}").write_bytes(b"compiled")
    program = (
        "from headwater.analysis.scripts import *; from headwater.model.sql import *;"
        "found = analyze_script(Script('s', 'SELECT a FROM t'), Catalog());"
        "print(found.problems, found.statements[0].inputs)"
    )
    run = partial(
        subprocess.run, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    assert run([sys.executable, "-c", "import sqlglot"]).returncode == 1
    assert run([sys.executable, "-c", program]).stdout == "() ('t',)\n"
