"""The tutorial's commands, run as the page gives them, print what the page shows."""

import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "bookshop"
PAGE = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
ADDRESS = "http://127.0.0.1:8000"


def code_blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)


def without_times(text):
    return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "TIME", text).strip()


def test_the_files_that_the_tutorial_shows_are_the_examples():
    assert code_blocks("sql") == [(EXAMPLE / "revenue.sql").read_text("utf-8")]
    assert code_blocks("yaml") == [(EXAMPLE / "headwater.yaml").read_text("utf-8")]


def test_each_command_prints_what_the_tutorial_shows(headwater):
    shutil.copytree(EXAMPLE, headwater.folder, dirs_exist_ok=True)
    steps = [block.removeprefix("$ ").split("\n", 1) for block in code_blocks("console")]
    assert steps
    with ExitStack() as servers:
        for command, shown in steps:
            match shlex.split(command):
                case ["headwater", "serve"]:
                    # It takes a free port, and the harness reads the line that names it.
                    address = servers.enter_context(headwater.serving())
                    assert f"{ADDRESS}/graphql" in shown
                    continue
                case ["headwater", *arguments]:
                    # As in a terminal that is wide enough not to wrap a line.
                    printed = headwater(*arguments, COLUMNS="120").stdout
                case ["curl", url, "--json", body] if url.startswith(f"{ADDRESS}/"):
                    printed = httpx.post(
                        url.replace(ADDRESS, address),
                        content=body,
                        headers={"Content-Type": "application/json"},
                        timeout=60,
                        trust_env=False,
                    ).text
                case _:
                    raise AssertionError(f"This test cannot run: {command}")
            assert without_times(printed) == without_times(shown), command
