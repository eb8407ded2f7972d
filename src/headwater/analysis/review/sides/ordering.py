"""The order in which the scripts of one side are taken to run."""

import re
from collections.abc import Iterable, Sequence

from headwater.analysis.review.sides.units import Unit
from headwater.analysis.scripts.ordering import dependency_order


def in_running_order(scripts: Sequence[Unit]) -> list[Unit]:
    """Migrations run by their numbers: after the scripts that make tables for them, and before all others."""
    scripts = sorted(scripts, key=_by_number)
    migrations = [unit for unit in scripts if unit.is_migration]
    made = {word for unit in migrations for word in unit.tables_made}
    needed = {word for unit in migrations for word in unit.words} - made
    others = [unit for unit in scripts if not unit.is_migration]
    # A script that makes the same tables as the migrations is a dump of what they leave.
    first = {unit for unit in others if unit.tables_made & needed and not unit.tables_made & made}
    return [
        *_by_dependency(unit for unit in others if unit in first),
        *migrations,
        *_by_dependency(unit for unit in others if unit not in first),
    ]


def _by_number(unit: Unit) -> list[str | int]:
    """A sort key by which `V2` comes before `V10`, in whatever folder."""
    folder, _, name = unit.definition.key.rpartition("/")
    is_versioned = unit.is_migration and re.match(r"(?i)v?\d", name) and not re.search(r"\d", folder)
    parts = re.split(r"([0-9]{1,30})", name if is_versioned else unit.definition.key)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _by_dependency(scripts: Iterable[Unit]) -> list[Unit]:
    # One that only alters a table must not come before the one that makes it.
    units = sorted(scripts, key=lambda unit: not unit.tables_made)
    return [units[index] for index in dependency_order([(unit.pieces, unit.rules) for unit in units])]
