"""Reviews of changes that the real dbt compiled into another database and schema than production's."""

import json

import pytest

from headwater.analysis.review.comparing import compare
from headwater.importers.dbt.files import read_artifacts
from headwater.importers.dbt.review.sides import DbtSides
from headwater.model.catalog.names import dataset_name
from headwater.model.lineage.sql import Catalog
from tests.importers.dbt.review.ferries import CASES, manifest, write_project


def read(folder, data):
    folder.mkdir()
    (folder / "manifest.json").write_text(json.dumps(data))
    return read_artifacts(folder / "manifest.json")


def sides_of(title, folder):
    case = CASES[title]
    head = write_project(folder / "head", case.get("edits", {}))
    # People often download production's manifest into a folder of the project that they changed.
    base = head / "state" if case.get("apart") else write_project(folder / "base", {}) / "target"
    return DbtSides(read(base, manifest()), read(head / "target", manifest(title)), "default")


def short(name):
    return name.split(".")[2 if name.startswith("test.") else -1]


def said(change):
    return f"{change.kind} {change.dataset}" + (f" to {change.after}" if change.kind == "RENAME" else "")


def place(found):
    return f"{found.file}:{found.span.line}:{found.span.column}" if found.span else found.file


@pytest.mark.parametrize("title", CASES)
def test_a_change_has_its_consequences(title, tmp_path):
    case, sides = CASES[title], sides_of(title, tmp_path)
    review = sides.finish(compare(sides.base, sides.head, Catalog()).review)
    consequences = {short(found.dataset): found for found in review.consequences}
    found = {
        "verdict": review.verdict,
        "changes": sorted(map(said, review.changes)),
        "outcomes": {name: found.outcome for name, found in consequences.items()},
        "places": {
            name: place(found) for name, found in consequences.items() if name in case.get("places", ())
        },
        "selector": review.selector,
    }
    assert {key: found[key] for key in found if key in case} == {
        key: case[key] for key in found if key in case
    }
    assert case.get("notice", "") in " ".join(review.notices)
    assert case.get("reason", "") in " ".join(found.reason for found in review.consequences)


@pytest.mark.parametrize("title", [title for title in CASES if title.startswith("untouched")])
def test_an_untouched_project_has_equal_sides(title, tmp_path):
    sides = sides_of(title, tmp_path)
    assert sides.base == sides.head
    assert "pr_7" not in repr(sides.head)


def test_tags_go_by_the_names_in_production(tmp_path):
    assert sides_of("untouched", tmp_path).tags()[dataset_name("harbour.main_marts.takings")] == {"finance"}
