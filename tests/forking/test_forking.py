"""A forked command behaves as one in a new interpreter, and no import depends on what was imported before it."""

import ast
import os
import subprocess
from graphlib import TopologicalSorter
from pathlib import Path

from tests.forking import FRESH, command_line

SOURCE = Path(__file__).parents[2] / "src"


def test_a_fork_reads_prints_and_ends_as_a_new_interpreter_does(tmp_path):
    def outcome(command):
        arguments = [*command, "query", "-", "--variables", "[]"]
        done = subprocess.run(arguments, input="{ é }".encode(), capture_output=True, cwd=tmp_path)
        return done.returncode, done.stdout, done.stderr

    forked = outcome(command_line(os.environ))
    assert forked == outcome(FRESH)
    assert forked[0] == 1 and b"must be a JSON object" in forked[2]


def test_another_release_or_a_variable_that_python_reads_at_its_start_needs_a_new_interpreter(tmp_path):
    (tmp_path / "headwater").mkdir()
    assert command_line(os.environ | {"PYTHONPATH": str(tmp_path)}) == FRESH
    assert command_line(os.environ | {"PYTHONIOENCODING": "ascii"}) == FRESH


def test_no_modules_import_each_other_while_they_load():
    """Such a cycle fails only when it is entered at the wrong module, which a fork that has them all would hide."""
    paths = {
        ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (SOURCE / "headwater").rglob("*.py")
    }

    def imported(path):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    module = f"{node.module}.{alias.name}"
                    yield module if module in paths else node.module

    graph = {module: paths.keys() & imported(path) for module, path in paths.items()}
    assert "headwater.cli.running" in graph["headwater.cli.main"]
    TopologicalSorter(graph).prepare()
