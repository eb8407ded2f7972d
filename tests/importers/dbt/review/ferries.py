"""The ferries project, its changes, and the manifests that the real dbt made of them."""

import json
import shutil
from functools import cache
from pathlib import Path

import yaml

HERE = Path(__file__).parent
CASES = yaml.safe_load((HERE / "cases.yml").read_text())
MANIFESTS = HERE / "ferries.json"


def write_project(folder, edits):
    shutil.copytree(HERE / "ferries", folder)
    for name, edit in edits.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        if edit is None:
            path.unlink()
        elif isinstance(edit, str):
            path.write_text(edit)
        else:
            assert edit[0] in path.read_text()
            path.write_text(path.read_text().replace(*edit))
    return folder


def difference(before, after):
    """Return the JSON merge patch (RFC 7396) that turns one value into another."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    keys = [key for key in before | after if before.get(key) != after.get(key)]
    return {key: difference(before.get(key), after.get(key)) for key in keys}


def patched(value, patch):
    if not (isinstance(value, dict) and isinstance(patch, dict)):
        return patch
    merged = value | {key: patched(value.get(key), item) for key, item in patch.items()}
    return {key: item for key, item in merged.items() if item is not None}


@cache
def _stored():
    return json.loads(MANIFESTS.read_text())


def manifest(case=None):
    """Return the manifest of a case, or that of production."""
    stored = _stored()
    if case is None:
        return stored["production"]
    untouched = patched(stored["production"], stored["ci"])
    return patched(untouched, stored["cases"][case])
