"""Reads the definition of a column: its name, its type, and how it is computed from others."""

from functools import cache

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable
from headwater.analysis.binding.definitions.phrases import after, before, phrase_at
from headwater.analysis.binding.definitions.places import column_refs, expression, own_columns, table_scope
from headwater.analysis.binding.definitions.skipped import MAYBE_COLUMNS, NOT_COLUMNS
from headwater.analysis.binding.names import Bound
from headwater.analysis.binding.values import PlaceKind, Value, through
from headwater.analysis.dialects import Rules
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow, SchemaField

_AFTER_TYPE = (
    *("NOT", "NULL", "DEFAULT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "CONSTRAINT", "COLLATE", "AS"),
    *("GENERATED", "IDENTITY", "AUTO_INCREMENT", "AUTOINCREMENT", "COMMENT", "ENCODE", "OPTIONS", "CODEC"),
    *("DISTKEY", "SORTKEY", "MATERIALIZED", "ALIAS", "AFTER", "FIRST", "USING", "FOREIGN", "MASK", "MASKED"),
    *("MASKING", "WITH MASKING", "WITH TAG", "WITH PROJECTION", "EXPRESSION", "EPHEMERAL", "TTL", "COMPUTED"),
)
_AFTER_FORMULA = (
    *("STORED", "VIRTUAL", "PERSISTED", "PERSISTENT", "COMMENT", "CODEC", "TTL", "CONSTRAINT", "PRIMARY KEY"),
    *("UNIQUE", "REFERENCES", "CHECK", "AFTER", "FIRST", "OPTIONS", "NOT NULL", "VISIBLE", "INVISIBLE"),
    *("HIERARCHICAL", "INJECTIVE", "WITH", "MASKING POLICY"),
)
_NEVER_COLUMNS = (
    "PRIMARY KEY",
    "FOREIGN KEY",
    "PERIOD FOR",
    "WATERMARK FOR",
    "SUPPLEMENTAL LOG",
    "SCOPE FOR",
)
_INDEXES = ("KEY", "INDEX", "FULLTEXT", "SPATIAL")


@cache
def _type_words(rules: Rules) -> frozenset[str]:
    types = rules.dialect.parser_class.TYPE_TOKENS
    return frozenset(word for word, kind in rules.dialect.tokenizer_class.KEYWORDS.items() if kind in types)


def is_constraint(item: Cursor) -> bool:
    """Whether an item of a table's list is a constraint or an index. Most of their keywords can name a column too."""
    key, following, rules = item.peek(), item.peek(1), item.rules
    if key == "CONSTRAINT" or phrase_at(item, _NEVER_COLUMNS):
        return True
    if key in ("UNIQUE", "CHECK"):
        return following not in _type_words(rules) or item.peek(2) == "("
    if key == "EXCLUDE":
        return following in ("(", "USING")
    if key == "PROJECTION":
        return item.peek(2) == "(" and item.peek(3) in ("SELECT", "WITH")
    if key == "VECTOR":
        return following in _INDEXES
    if key not in _INDEXES or (rules.name and rules.among("postgres")):
        return False
    if rules.among("mysql") or (key == "INDEX" and rules.among("tsql", "clickhouse")):
        return True
    lists = item.peek(2) == "(" and not item.peek(3).isdigit() and following not in _type_words(rules)
    return lists or following in ("(", "USING", *_INDEXES)


def is_other_part(item: Cursor) -> bool:
    """Whether an action of ALTER TABLE is about a partition, a policy or the like, rather than a column."""
    if phrase_at(item, NOT_COLUMNS):
        return True
    only_columns = item.rules.among("postgres", "tsql", "sqlite", "duckdb", "snowflake") and item.rules.name
    if item.peek() not in MAYBE_COLUMNS or (only_columns and not item.rules.among("redshift")):
        return False
    return item.peek(1) not in (*_type_words(item.rules), "", "SET", "DROP", "TYPE", "NOT", "NULL", "CASCADE")


def field_of(item: Cursor) -> SchemaField | None:
    """Return the column that an item defines, with the cursor left after its name."""
    if not (name := item.column()):
        return None
    data_type = before(item, *_AFTER_TYPE)
    item.index += len(data_type.tokens)
    words = data_type.rest().split()
    # T-SQL's INSERT leaves these columns out, so the type says so, as SQL Server's own sp_columns does.
    if item.rules.among("tsql") and item.find("IDENTITY", "AS") is not None:
        words.append("computed" if item.find("IDENTITY") is None else "identity")
    return SchemaField(name, " ".join(words).lower() or None)


def formula_in(definition: Cursor, table: Bound) -> Cursor | None:
    """Return the expression that computes a column, from what follows the column's name."""
    if found := after(definition, "AS", "COMPUTED BY", "MATERIALIZED", "ALIAS"):
        if phrase_at(found, ("IDENTITY", "ROW START", "ROW END", "TRANSACTION_ID", "SEQUENCE_NUMBER")):
            return None
        return before(found, *_AFTER_FORMULA) if found.peek() else None
    defaults_read = definition.rules.among("clickhouse", "snowflake", "mysql") and table.columns
    if defaults_read and (found := after(definition, "DEFAULT")):
        found = before(found, *_AFTER_FORMULA, "ON UPDATE")
        # MySQL's default is an expression only in parentheses.
        if own_columns(found, table) and (found.peek() == "(" or not definition.rules.among("mysql")):
            return found
    return None


def generated_column(table: Bound, name: str, formula: Cursor, shift: int, binder: Binder) -> None:
    """Record how a column is computed from the others of its table."""
    if table.place.kind is PlaceKind.TEMPORARY and not own_columns(formula, table):
        return
    scope = table_scope(table, binder)
    if binder.rules.among("snowflake"):
        # The columns of an external table are cut from the row of its file.
        scope.implied = [Value("VALUE")]
    try:
        refs = through(Flow.TRANSFORMATION, expression(formula, shift, scope).refs)
    except Unreadable:
        # A formula holds no query, so its words say all that it reads.
        refs = column_refs(table, own_columns(formula, table), Flow.TRANSFORMATION)
    inner = formula.part(formula.index)
    group = inner.group()
    text = (group if group and not inner.peek() else formula).rest()
    if refs:
        binder.effects.append(do.Write(table.place, (Value(name, refs, expression=text),)))
        binder.effects.append(do.Generate(table.place, name, text))
