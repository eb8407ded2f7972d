"""The pages on the Python API and on plug-ins say what the code does."""

import re
import subprocess
import sys
from pathlib import Path

import headwater as package
from tests.test_plugins import add_package

DOCS = Path(__file__).parents[2] / "docs"
REFERENCE = (DOCS / "reference" / "python.md").read_text("utf-8")
PLUG_INS = (DOCS / "how-to" / "plug-ins.md").read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.M | re.S)


def test_each_public_name_exists_has_a_docstring_and_is_in_the_reference():
    assert [name for name in package.__all__ if not getattr(package, name).__doc__] == []
    assert [name for name in package.__all__ if not re.search(rf"`{name}\b", REFERENCE)] == []


def test_the_references_examples_print_what_it_shows(headwater):
    examples = blocks(REFERENCE, "python")
    assert examples
    for code, shown in zip(examples, blocks(REFERENCE, "text"), strict=True):
        command = [sys.executable, "-c", code]
        assert subprocess.check_output(command, env=headwater.env, cwd=headwater.folder, text=True) == shown


def test_the_plug_ins_of_the_guide_work(headwater):
    entry_points = re.sub(r'project.entry-points\.|"', "", "\n".join(blocks(PLUG_INS, "toml")))
    add_package(headwater, "my_package", entry_points, "\n".join(blocks(PLUG_INS, "python")))
    (headwater.folder / "headwater.yaml").write_text(*blocks(PLUG_INS, "yaml"))
    (headwater.folder / "copies.txt").write_text("squares backup\n")
    assert "Synced squares: 100 rows." in headwater("apply", "headwater.yaml").stdout
    assert "1 derivation added" in headwater("import", "copies", "copies.txt").stdout
