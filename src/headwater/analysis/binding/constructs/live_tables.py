"""Databricks's `LIVE.t`, which names the table `t` of the same pipeline."""

import re
from typing import TYPE_CHECKING

from headwater.analysis.binding.names import Role
from headwater.analysis.effects import Parts

if TYPE_CHECKING:
    from headwater.analysis.binding.binder import Binder

_IN_PIPELINE = re.compile(r"(?i)APPLY\b|CREATE\s+(\w+\s+){0,4}?(LIVE|STREAMING|REFRESH|FLOW|MATERIALIZED)\s")


def without_live_schema(parts: Parts, role: Role, binder: "Binder") -> Parts:
    """Return a table's name without LIVE, unless that is a real schema."""
    if len(parts) != 2 or parts[0] != "live" or not binder.rules.among("spark"):
        return parts
    if any(bound.columns for bound in binder.ask(binder.names.known, parts)):
        return parts
    if _IN_PIPELINE.match(binder.statement) or (
        role is Role.INPUT and binder.ask(binder.names.known, parts[1:])
    ):
        return parts[1:]
    return parts
