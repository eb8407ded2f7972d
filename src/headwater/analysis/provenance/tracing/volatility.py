"""The functions whose result depends on when, or by whom, a query is run."""

import re

from sqlglot import exp

_CLASSES = re.compile(
    r"Current.*|Utc(Date|Time|Timestamp)|Localtime(stamp)?|Systimestamp|Rand(n|str)?|Uuid|NextValueFor|Seq\d"
    r"|Session(User|Parameter)|TableSample|Normal|Uniform|Zipf|(Array)?Shuffle"
)
_NAMES = re.compile(
    r"(clock|statement|transaction)_timestamp|timeofday|now(64)?|today|yesterday|ago|sys(utc)?date.*|get(utc)?date"
    r"|cur(date|time)|(get_)?current_.*|utc_.*|.*rand(om)?(_.*)?|.*uuid.*|new(sequential)?id|sys_guid"
    r"|(next|curr|last|set)val|monotonically_increasing_id|input_file_name|txid_.*"
)
# Without a second argument, or without any, these count from the present.
_FROM_NOW = {"age": 1, "unix_timestamp": 0}
_RELATIVE_TIMES = ("now", "today", "tomorrow", "yesterday")


def volatile_name(node: exp.Expr) -> str | None:
    """Return how to name a node to the user if its result is not repeatable."""
    if isinstance(node, exp.Anonymous):
        name = node.name.lower()
        return f"{name}()" if _NAMES.fullmatch(name) or _FROM_NOW.get(name) == len(node.expressions) else None
    if _CLASSES.fullmatch(type(node).__name__) and not (isinstance(node, exp.Uuid) and node.this):
        return node.sql_name() if isinstance(node, exp.Func) else node.key.upper()
    if isinstance(node, exp.Literal) and node.is_string and node.name.lower() in _RELATIVE_TIMES:
        around = node.parent
        is_time = isinstance(around, exp.Func) and around.is_type(*exp.DataType.TEMPORAL_TYPES)
        return f"'{node.name}'" if is_time or isinstance(around, exp.TimeToStr | exp.Date) else None
    return None


def is_clock(name: str) -> bool:
    """Whether what `volatile_name` has named only tells the time."""
    return bool(re.search(r"date|time|now|day|^age", name.lower())) and "zone" not in name.lower()
