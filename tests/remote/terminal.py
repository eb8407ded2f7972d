"""The command in the test's own process, where it starts at once."""

import os
import re
import sys
from typing import NamedTuple
from unittest import mock

import pytest

from headwater.cli.main import main

NO_DATABASE = "postgresql://nobody@127.0.0.1:1/none"
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?")


class Ended(NamedTuple):
    code: int
    out: str
    err: str


def through(url, token=""):
    """The variables of a machine that can reach a server, and no database."""
    return {"HEADWATER_URL": url, "HEADWATER_TOKEN": token, "HEADWATER_DATABASE_URL": NO_DATABASE}


@pytest.fixture
def terminal(capsys, tmp_path, monkeypatch):
    """Runs a command with these variables. The times of day in its output are blanked."""
    monkeypatch.chdir(tmp_path)

    def run(variables, *arguments):
        with (
            mock.patch.dict(os.environ, variables),
            mock.patch.object(sys, "argv", ["headwater", *map(str, arguments)]),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        return Ended(ended.value.code, *(_TIME.sub("TIME", text) for text in capsys.readouterr()))

    return run
