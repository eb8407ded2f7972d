"""Where DuckDB may compute otherwise than the database that the SQL was written for.

A replay that differs there is no evidence against the table.
"""

import re

from sqlglot import exp

from headwater.analysis.dialects import Rules
from headwater.analysis.provenance.relations import Nested
from headwater.analysis.provenance.rewriting import Definition
from headwater.analysis.provenance.tracing.usage import Usage
from headwater.model.provenance.graphs import UntraceableError

_TYPES = exp.DataType
# The functions that mean the same everywhere, once SQLGlot has translated them.
_ALIKE = (
    *(
        exp.Sum,
        exp.Count,
        exp.CountIf,
        exp.Min,
        exp.Max,
        exp.Avg,
        exp.LogicalAnd,
        exp.LogicalOr,
        exp.Grouping,
    ),
    *(
        exp.Stddev,
        exp.StddevPop,
        exp.StddevSamp,
        exp.VariancePop,
        exp.AnyValue,
        exp.ArrayAgg,
        exp.GroupConcat,
    ),
    *(exp.RowNumber, exp.Rank, exp.DenseRank, exp.Ntile, exp.PercentRank, exp.CumeDist),
    *(exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue),
    *(
        exp.Case,
        exp.If,
        exp.Coalesce,
        exp.Nullif,
        exp.Greatest,
        exp.Least,
        exp.Exists,
        exp.Connector,
        exp.Array,
    ),
    *(
        exp.Abs,
        exp.Ceil,
        exp.Floor,
        exp.Sign,
        exp.Sqrt,
        exp.Pow,
        exp.Round,
        exp.Cast,
        exp.Unnest,
        exp.Explode,
    ),
    *(
        exp.Lower,
        exp.Upper,
        exp.Trim,
        exp.Concat,
        exp.ConcatWs,
        exp.Substring,
        exp.Left,
        exp.Right,
        exp.Replace,
    ),
    *(exp.Year, exp.Month, exp.Day, exp.Quarter, exp.Extract, exp.DateTrunc, exp.TimestampTrunc, exp.DateAdd),
    *(exp.TsOrDsToDate, exp.Date, exp.Length),
)
_BY_ZONE = (
    exp.Cast,
    exp.Date,
    exp.TsOrDsToDate,
    exp.Extract,
    exp.DateTrunc,
    exp.TimestampTrunc,
    exp.Year,
    exp.Month,
    exp.Day,
)
_ALIKE_UNITS = {"", "YEAR", "QUARTER", "MONTH", "DAY", "HOUR", "MINUTE"}
# These tell of DuckDB itself and of the other tables in it, or take SQL as text.
_INTROSPECTIVE = re.compile(
    r"pg_.*|.*serialize.*|stats|get_block_size|format_type|getvariable|write_log|sleep_ms"
)


def check_functions(definition: Definition, usage: Usage) -> None:
    """Refuse the functions that are not translated, unless DuckDB's of the same name can be trusted to be theirs."""
    for table, name in sorted(usage.unknown_functions()):
        if _INTROSPECTIVE.fullmatch(name):
            raise UntraceableError(f"uses {name}(), which tells of the database that runs it", table)
        if "." in name or definition.datasets.rules[table].name not in ("duckdb", "postgres"):
            raise UntraceableError(f"uses {name}(), of which no equal in DuckDB is known", table)


def divergent_part(definition: Definition, usage: Usage) -> str | None:
    """Name the first thing in the used SQL that DuckDB may compute in another way."""
    for relation in usage.columns:
        for expression in usage.expressions(relation):
            rules = definition.datasets.rules[relation.table]
            for node in expression.walk():
                if part := _divergent(node, rules):
                    return part
    return None


def _divergent(node: exp.Expr, rules: Rules) -> str | None:
    if isinstance(node, exp.Column):
        if node.is_type(exp.DType.FLOAT) and rules.among("postgres", "mysql", "hive", "presto", "duckdb"):
            return "a float of four bytes"
        if node.is_type(exp.DType.TIMESTAMPTZ, exp.DType.TIMESTAMPLTZ) and isinstance(node.parent, _BY_ZONE):
            return "a time that depends on the session's zone"
        is_text = rules.among("sqlite") and node.is_type(*_TYPES.TEMPORAL_TYPES)
        return "a time that SQLite keeps as text" if is_text else None
    if (
        isinstance(node, exp.Avg)
        and rules.among("tsql", "redshift")
        and node.this.is_type(*_TYPES.INTEGER_TYPES)
    ):
        return "the average of whole numbers"
    if not isinstance(node, exp.Func) or rules.among("duckdb"):
        return None
    unit = node.name if isinstance(node, exp.Extract) else node.text("unit")
    is_alike = isinstance(node, _ALIKE) and (unit.upper() in _ALIKE_UNITS or rules.among("postgres"))
    if isinstance(node, exp.Round | exp.Cast) and not isinstance(node.this, exp.Literal):
        # Halves of floats go to the even side in some, and each has its own text for a number or a time.
        makes_text = isinstance(node, exp.Cast) and node.to.is_type(*_TYPES.TEXT_TYPES)
        is_plain = node.this.is_type(*_TYPES.TEXT_TYPES, *_TYPES.INTEGER_TYPES, exp.DType.DATE)
        is_float = any(column.is_type(*_TYPES.FLOAT_TYPES) for column in node.find_all(exp.Column))
        is_alike &= not is_float and (is_plain or not makes_text)
    if isinstance(node, exp.Length):
        is_alike &= not rules.among("mysql", "tsql")
    if isinstance(node, exp.Lower | exp.Upper):
        is_alike &= not rules.among("sqlite")
    return None if is_alike else _as_written(node, rules)


def _as_written(call: exp.Func, rules: Rules) -> str:
    plain = call.transform(lambda node: exp.null() if isinstance(node, Nested) else node)
    name = re.match(r"(\w+)\(", plain.sql(rules.dialect))
    return f"{(name[1] if name else call.sql_name()).lower()}()"
