"""Builds tests/importers/dbt/cidery with the real dbt, and keeps the parts of its artifacts that the tests read.

Usage: python scripts/build-dbt-fixture.py [DBT]    DBT is a `dbt` command that has the DuckDB adapter.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

TESTS = Path(__file__).parents[1] / "tests" / "importers" / "dbt"
# Keys that are large and unread, or whose values differ between machines or runs.
LEFT_OUT = {
    *("macros", "docs", "parent_map", "child_map", "unrendered_config", "stats", "root_path", "raw_code"),
    *("created_at", "generated_at", "invocation_id", "invocation_started_at", "run_started_at", "user_id"),
}


def trimmed(value):
    if not isinstance(value, dict):
        return value
    return {key: trimmed(item) for key, item in value.items() if key not in LEFT_OUT and item not in ([], {})}


def main(dbt="dbt"):
    with TemporaryDirectory() as folder:
        project = shutil.copytree(TESTS / "cidery", Path(folder) / "cidery")
        for command in (["build"], ["docs", "generate"]):
            subprocess.run([dbt, *command], cwd=project, check=True)
        artifacts = {
            name: trimmed(json.loads((project / "target" / f"{name}.json").read_bytes()))
            for name in ("manifest", "catalog")
        }
    (TESTS / "cidery.json").write_text(json.dumps(artifacts, indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
