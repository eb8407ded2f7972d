"""Builds the projects in tests/importers/dbt with the real dbt, and keeps the parts of their artifacts that tests read.

Usage: python scripts/build-dbt-fixture.py [DBT [PROJECT...]]    DBT is a `dbt` command that has the DuckDB adapter.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

TESTS = Path(__file__).parents[1] / "tests" / "importers" / "dbt"
# For each project: the commands in order, each with its exit code and the artifacts to keep, by their names here.
STEPS = {
    "cidery": [("build", 0, {}), ("docs generate", 0, {"manifest": "manifest", "catalog": "catalog"})],
    "creamery": [
        ("run", 1, {"run": "run_results"}),
        ("test", 1, {"test": "run_results"}),
        ("build", 1, {"build": "run_results"}),
        ("source freshness", 0, {"sources": "sources"}),
        ("docs generate", 0, {"manifest": "manifest", "catalog": "catalog", "generate": "run_results"}),
    ],
}
# Keys that are large and unread, or whose values differ between machines or runs.
LEFT_OUT = {
    *("macros", "docs", "parent_map", "child_map", "unrendered_config", "stats", "root_path", "raw_code"),
    *("created_at", "generated_at", "invocation_id", "invocation_started_at", "run_started_at", "user_id"),
}


def trimmed(value):
    if not isinstance(value, dict):
        return value
    return {key: trimmed(item) for key, item in value.items() if key not in LEFT_OUT and item not in ([], {})}


def kept(artifact):
    """Results keep their times. Their arguments hold paths, so only the command's name stays."""
    if "results" not in artifact:
        return trimmed(artifact)
    results = [
        {key: item for key, item in result.items() if key != "compiled_code"}
        for result in artifact["results"]
    ]
    return artifact | {"results": results, "args": {"which": artifact.get("args", {}).get("which")}}


def main(dbt="dbt", *names):
    for name in names or STEPS:
        artifacts = {}
        with TemporaryDirectory() as folder:
            project = shutil.copytree(TESTS / name, Path(folder) / name)
            for command, code, files in STEPS[name]:
                if subprocess.run([dbt, *command.split()], cwd=project).returncode != code:
                    sys.exit(f"`dbt {command}` did not exit with {code}.")
                for key, file in files.items():
                    artifacts[key] = kept(json.loads((project / "target" / f"{file}.json").read_bytes()))
        (TESTS / f"{name}.json").write_text(json.dumps(artifacts, indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
