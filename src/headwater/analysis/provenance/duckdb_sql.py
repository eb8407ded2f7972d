"""Writing a query of any dialect for DuckDB, so that it computes what it does at home."""

from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from headwater.analysis.dialects import Rules, rules_for
from headwater.analysis.provenance.building.datasets import parse_type
from headwater.analysis.provenance.relations import operand
from headwater.model.provenance.graphs import UntraceableError

_TYPES = exp.DataType
_WIDE_DECIMAL = exp.DataType.build("DECIMAL(38, 12)")
# Other databases turn a number into text where a function takes text. A column's type may also have been guessed.
_TAKING_TEXT = (
    *(exp.Lower, exp.Upper, exp.Trim, exp.Substring, exp.Length, exp.Left, exp.Right, exp.Replace, exp.Pad),
    *(
        exp.Like,
        exp.ILike,
        exp.SplitPart,
        exp.StrPosition,
        exp.RegexpLike,
        exp.RegexpReplace,
        exp.MD5,
        exp.StrToTime,
    ),
    exp.StrToDate,
)


def to_duckdb(query: exp.Expr) -> str:
    """Return the text of a query whose expressions have been translated."""
    for test in list(query.find_all(exp.In)):
        _as_exists(test)
    try:
        return query.sql("duckdb", copy=False, comments=False, unsupported_level=ErrorLevel.RAISE)
    except (SqlglotError, ValueError) as error:
        raise UntraceableError(
            f"has no equal in DuckDB, which replays it: {str(error).splitlines()[0]}", 0
        ) from None


def _as_exists(test: exp.In) -> None:
    """DuckDB has no correlated IN of several columns. Where null counts as false, EXISTS means the same."""
    around = test.parent
    while around and isinstance(around, exp.And | exp.Or | exp.Paren):
        around = around.parent
    if (
        isinstance(test.this, exp.Tuple)
        and test.args.get("query")
        and isinstance(around, exp.Where | exp.Join)
    ):
        names = [exp.to_identifier(f"listed_{place}") for place in range(len(test.this.expressions))]
        alias = exp.TableAlias(this=exp.to_identifier("listed"), columns=names)
        equal = (
            exp.column(name).eq(operand(value))
            for name, value in zip(names, test.this.expressions, strict=True)
        )
        listed = exp.Subquery(this=test.args["query"].unnest(), alias=alias)
        test.replace(
            exp.Exists(
                this=exp.Select(expressions=[exp.Star()], from_=exp.From(this=listed)).where(
                    *equal, copy=False
                )
            )
        )


def translate(expression: exp.Expr, rules: Rules) -> exp.Expr:
    """Return an expression with DuckDB's equal of each part that it would compute in another way. It may change it."""
    if rules.among("duckdb"):
        return expression
    for node in reversed(list(expression.walk())):
        parent, key, index = node.parent, node.arg_key, node.index
        if (new := _translated(node, rules)) is not node:
            if node is expression:
                return new
            assert parent and key
            parent.set(key, new, index)
    return expression


def _translated(node: exp.Expr, rules: Rules) -> exp.Expr:
    if isinstance(node, exp.Div) and node.args.get("typed"):
        # DuckDB's // drops the remainder of whole numbers only.
        left, right = (_divisible(side, rules) for side in (node.left, node.right))
        right = exp.Nullif(this=right, expression=exp.Literal.number(0)) if node.args.get("safe") else right
        is_time = any(
            side.is_type(_TYPES.Type.INTERVAL, *_TYPES.TEMPORAL_TYPES) for side in (node.left, node.right)
        )
        return node if is_time else exp.IntDiv(this=left, expression=right)
    if isinstance(node, exp.Like) and rules.among("sqlite"):
        return exp.ILike(**node.args)
    if isinstance(node, exp.JSONArrayAgg) and not isinstance(node.parent, exp.Filter | exp.Window):
        order = node.args.get("order")
        listed = exp.Order(this=node.this, expressions=order.expressions) if order else node.this
        return exp.Anonymous(this="to_json", expressions=[exp.ArrayAgg(this=listed)])
    if isinstance(node, exp.Cast) and _truncates(node, rules):
        node.set("this", exp.Anonymous(this="trunc", expressions=[node.this]))
    elif isinstance(node, exp.Round):
        # A quotient is a binary fraction in DuckDB, which may lie just below the half that rounds up.
        node.set("this", exp.Cast(this=node.this, to=_WIDE_DECIMAL.copy()))
    elif isinstance(node, exp.Cast) and not node.to.expressions and node.to.is_type(_TYPES.Type.DECIMAL):
        node.set(
            "to",
            _TYPES.build("DOUBLE" if rules.among("postgres", "bigquery", "oracle") else "DECIMAL(38, 0)"),
        )
    elif isinstance(node, exp.Sum) and rules.name == "postgres" and node.this.is_type(_TYPES.Type.BIGINT):
        # The sum is a numeric there, and so is divided as a fraction.
        summed = node.this.expressions[0] if isinstance(node.this, exp.Distinct) else node.this
        summed.replace(exp.Cast(this=summed.copy(), to=_TYPES.build("DECIMAL(38, 0)")))
    elif isinstance(node, _TAKING_TEXT) and node.this.is_type(*_TYPES.NUMERIC_TYPES, *_TYPES.TEMPORAL_TYPES):
        node.set("this", exp.Cast(this=node.this, to=_TYPES.build("TEXT")))
    return node


def _truncates(cast: exp.Cast, rules: Rules) -> bool:
    """Whether a cast drops a number's decimals, where DuckDB would round them."""
    makes_whole = cast.to.is_type(*_TYPES.INTEGER_TYPES) and cast.this.is_type(*_TYPES.REAL_TYPES)
    return makes_whole and rules.among("sqlite", "tsql", "hive", "clickhouse")


def _divisible(value: exp.Expr, rules: Rules) -> exp.Expr:
    """Turn into a fraction what is a whole number in DuckDB alone."""
    is_whole_here = value.is_type(*_TYPES.REAL_TYPES) or (
        rules.name == "postgres" and value.find(exp.Extract)
    )
    return exp.Cast(this=value, to=_TYPES.build("DOUBLE")) if is_whole_here else operand(value)


def duckdb_type(declared: str | None) -> str | None:
    """Return the DuckDB type to load a column as, or None if its cells have to tell.

    A decimal is `DECIMAL`, since its cells decide on the scale.
    """
    parsed = parse_type(declared, rules_for("postgres"))
    if parsed is None or parsed.is_type(_TYPES.Type.USERDEFINED, _TYPES.Type.UNKNOWN):
        return None
    if parsed.is_type(_TYPES.Type.ARRAY) and parsed.expressions:
        inner = duckdb_type(parsed.expressions[0].sql("postgres"))
        return f"{'DOUBLE' if inner == 'DECIMAL' else inner or 'VARCHAR'}[]"
    kinds = {
        "VARCHAR": _TYPES.TEXT_TYPES,
        "BIGINT": _TYPES.INTEGER_TYPES - {_TYPES.Type.BIT} | _named("SERIAL", "SMALLSERIAL", "BIGSERIAL"),
        "DOUBLE": _TYPES.FLOAT_TYPES,
        "DECIMAL": _TYPES.REAL_TYPES,
        "TIMESTAMPTZ": _named("TIMESTAMPTZ", "TIMESTAMPLTZ"),
        "DATE": _named("DATE", "DATE32"),
        "TIME": _named("TIME"),
        "TIMESTAMP": _TYPES.TEMPORAL_TYPES - _named("TIMETZ"),
        "BOOLEAN": _named("BOOLEAN"),
        "INTERVAL": _named("INTERVAL"),
        "JSON": _named("JSON", "JSONB", "VARIANT", "OBJECT", "SUPER", "STRUCT", "MAP"),
    }
    return next((name for name, types in kinds.items() if parsed.this in types), "VARCHAR")


def _named(*names: str) -> set[exp.DType]:
    return {exp.DType[name] for name in names}


def declared_scale(declared: str | None) -> int | None:
    """Return the number of decimals to which a column of this type rounds what is written to it."""
    parsed = parse_type(declared, rules_for("postgres"))
    if parsed and parsed.is_type(_TYPES.Type.DECIMAL) and parsed.expressions:
        scale = parsed.expressions[1].name if parsed.expressions[1:] else "0"
        return int(scale) if scale.isdecimal() else None
    return 0 if parsed and parsed.is_type(*_TYPES.INTEGER_TYPES) else None


def is_padded(declared: str | None) -> bool:
    parsed = parse_type(declared, rules_for("postgres"))
    return bool(parsed and parsed.this in _named("CHAR", "NCHAR", "BPCHAR"))
