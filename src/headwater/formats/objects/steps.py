"""The lines of `explain` that say how a value was computed, and whether its version lags."""

from headwater.model.syncs.tables import Json

FRAGMENTS = """
fragment Steps on PropertyExplanation {
  stepGaps
  steps { expressions target { name dataset { name } } }
}
fragment Lag on DatasetVersion { outOfDateReasons { kind dataset { name } } }
"""

# A step without column lineage, and a hidden column, show in the line of the origins.
_GAPS = {
    "MIXED_LINEAGE": "and maybe by older SQL, which made some of the rows on the way",
    "HIDDEN": "some steps or their SQL are hidden",
}
_REASONS = {
    "INPUT_CHANGED": "{} has changed",
    "INPUT_FIRST_VERSION": "{} has its first version",
    "LINEAGE_CHANGED": "the SQL of {} has changed",
    "INPUT_OUT_OF_DATE": "{} is out of date",
}


def step_lines(prop: Json) -> list[str]:
    """A line for each formula among a value's steps, the last one applied first. Plain copies have none."""
    formulas = (
        f"computed as {step['target']['dataset']['name']}.{step['target']['name']} = {' '.join(text.splitlines())}"
        for step in reversed(prop["steps"])
        for text in step["expressions"]
        if step["target"]
    )
    return [*dict.fromkeys(formulas), *(_GAPS[gap] for gap in prop["stepGaps"] if gap in _GAPS)]


def lag_lines(source: Json) -> list[str]:
    """A line that says why the version of a source is out of date, if it is."""
    reasons = [
        _REASONS[reason["kind"]].format(
            reason["dataset"]["name"] if reason["dataset"] else "a hidden dataset"
        )
        for reason in (source.get("datasetVersion") or {}).get("outOfDateReasons", ())
    ]
    return [f"that version is out of date: {', '.join(reasons)}"] if reasons else []
