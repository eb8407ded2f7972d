"""Binds the name of a table that holds a script variable which the script does not set."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.values import ALL, Offsets, Place, PlaceKind, Ref
from headwater.analysis.effects import Define, Parts, Unaccounted
from headwater.analysis.tokens import VARIABLE
from headwater.model.lineage.reports import Flow

if TYPE_CHECKING:
    from headwater.analysis.binding.binder import Binder


def has_variable(text: str) -> bool:
    return "${" in text


def run_time_message(name: str) -> str:
    return f"What {name} stands for is only known when the script runs. Set the variable, or write it out."


def bind_run_time_name(parts: Parts, bound: Bound, role: Role, at: Offsets, binder: "Binder") -> Bound:
    """Return what such a name binds to, and leave a blind spot on every dataset that it could mean.

    An input binds to the one dataset that fits what is written out. Otherwise the name stays as it is written.
    """
    if bound.place.kind is not PlaceKind.DATASET:
        return bound
    full = tuple(bound.place.name.split(".")) if has_variable(bound.place.name) else parts
    message = run_time_message(".".join(full))
    binder.fault(message, at)
    last = max(index for index, part in enumerate(full) if has_variable(part))
    if tail := full[last + 1 :]:
        names = frozenset({".".join(tail).lower()})
        written = frozenset() if role is Role.INPUT else names
        binder.unaccounted.append(Unaccounted(message, at, names=names, written=written))
        if role is Role.INPUT and not binder.ask(binder.names.exists, bound.place):
            written_to = {table.place for table, use in binder.tables.items() if use is not Role.INPUT}
            fitting = [
                table
                for table in binder.ask(binder.names.known, tail)
                if table.place not in written_to and not has_variable(table.place.name)
            ]
            return fitting[0] if len(fitting) == 1 else bound
    elif pattern := _pattern(full):
        like = [name for name in binder.ask(binder.names.like, pattern) if not has_variable(name)]
        refs = frozenset(Ref(Place(PlaceKind.DATASET, name), ALL, Flow.UNSPECIFIED) for name in like)
        written = frozenset() if role is Role.INPUT else frozenset(like)
        binder.unaccounted.append(Unaccounted(message, at, refs, written=written))
    return bound


def _pattern(parts: Parts) -> str | None:
    """Return a pattern for the names that `sales_${year}` or `shop.${table}` could be, or None if any could."""
    fixed = re.split(f"(?:{VARIABLE})+", parts[-1])
    if any(map(str.isalnum, "".join(fixed))):
        # Each piece matches at its first place only, so that the search cannot backtrack.
        middle = "".join(f"(?>[^.]*?{re.escape(piece)})" for piece in fixed[1:-1])
        return rf"(?i)(.*\.)?{re.escape(fixed[0])}{middle}[^.]*{re.escape(fixed[-1])}"
    if len(parts) > 1 and not has_variable(parts[-2]):
        return rf"(?i)(.*\.)?{re.escape(parts[-2])}\.[^.]*"
    return None


def forget_run_time_columns(binder: "Binder") -> None:
    """Make the columns of a new table unknown if a variable stands in their list, since it may be any number."""
    for index, effect in enumerate(binder.effects):
        columns = (effect.columns or ()) if isinstance(effect, Define) else ()
        if isinstance(effect, Define) and (unset := [c.name for c in columns if c.name.startswith("${")]):
            binder.effects[index] = replace(effect, columns=None)
            binder.fault(run_time_message(unset[0]))
