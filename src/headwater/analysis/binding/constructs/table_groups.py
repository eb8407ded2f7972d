"""One name for several tables, as with BigQuery's `events_*`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from headwater.analysis.binding.binder import Binder, relation_of
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.values import Relation, Value
from headwater.analysis.effects import Parts


def wildcard_tables(parts: Parts, binder: Binder) -> Relation | None:
    """Return the rows of all the known tables that a wildcard stands for, or None if there are none."""
    if not parts[-1].endswith("*") or not binder.rules.among("bigquery"):
        return None
    *before, last = parts
    # Either name may leave out the project.
    within = "".join(rf"{re.escape(part)}\." for part in before[-1:])
    project = rf"({re.escape(before[0])}\.)?" if len(before) > 1 else r"(.*\.)?"
    names = binder.ask(binder.names.like, rf"{project}{within}{re.escape(last[:-1])}[^.*]*", binder.late)
    if not names:
        return None
    # The reference to the wildcard itself is how a table that comes later finds this statement.
    own = binder.table(parts, Role.INPUT)
    binder.depend_on(own.place)
    # A dbt source may describe the columns of all the tables under the wildcard's name.
    return united([*names, own.place.name] if own.columns else names, binder)


def united(names: Sequence[str], binder: Binder) -> Relation:
    """Return the rows of several stored tables together, with their columns matched by name."""
    tables = [relation_of(binder.table(tuple(name.split(".")), Role.INPUT)) for name in names]
    for table in tables:
        binder.depend_on(table.place)
    gaps = [column for table in tables for column in table.columns if column.name is None]
    alike: dict[str, list[Value]] = {}
    for table in tables:
        for column in table.columns:
            if column.name is not None:
                alike.setdefault(column.name.casefold(), []).append(column)
    columns = [_merged([*same, *(gap.pick(same[0].name or "") for gap in gaps)]) for same in alike.values()]
    rows = frozenset(ref for table in tables for ref in table.rows)
    return Relation((*columns, *([_merged(gaps)] if gaps else [])), rows)


def _merged(columns: Sequence[Value]) -> Value:
    return replace(columns[0], refs=frozenset(ref for column in columns for ref in column.refs))
