"""Earlier releases, taken from the repository's history and run as the real command."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.harness import Command

# One commit for each released storage format.
RELEASES = {"0.2.0": "f8ba97e"}
_ROOT = Path(__file__).parents[2]


def released_source(release, folder):
    """Unpack a release's source below `folder`, and return the top of its tree."""
    commit, place = RELEASES[release], folder / f"headwater-{release}"
    if not place.exists():
        archive = subprocess.run(["git", "archive", commit, "src/headwater"], cwd=_ROOT, capture_output=True)
        if archive.returncode:
            missing = pytest.fail if os.environ.get("CI") else pytest.skip
            missing(f"The commit {commit} is not in this clone. Run `git fetch --unshallow`.")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(place, filter="data")
    return place


def released_command(release, database_url, folder):
    """A release's own command. It shares the installed dependencies."""
    place = released_source(release, folder)
    command = Command(database_url, folder)
    command.env["PYTHONPATH"] = str(place / "src")
    where = [sys.executable, "-c", "import headwater; print(headwater.__file__)"]
    assert subprocess.check_output(where, env=command.env, text=True).startswith(str(place))
    return command
