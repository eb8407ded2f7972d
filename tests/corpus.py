"""Where the outside data with known answers lies."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("HEADWATER_CORPUS") or Path(__file__).parents[2] / "shared" / "data")


def corpus_path(relative):
    """A file of the corpus. Call it inside a test marked `corpus`, which skips where the file is absent."""
    path = FOLDER / relative
    if not path.exists():
        pytest.skip(f"needs {relative} from the corpus: set HEADWATER_CORPUS to its folder")
    return path
