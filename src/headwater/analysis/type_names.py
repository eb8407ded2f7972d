"""Tells the names of built-in types from others."""

from headwater.analysis.completeness.sql_words import sql_words
from headwater.analysis.dialects import rules_for
from headwater.analysis.tokens import Cursor
from headwater.model.catalog.data_types import Family, family_of

_DIALECTS = ("postgres", "snowflake", "bigquery", "mysql", "tsql", "duckdb", "oracle", "clickhouse")
# PostgreSQL's types that SQLGlot has no keyword for.
_OTHERS = {"TSVECTOR", "TSQUERY", "CIDR", "MACADDR", "MACADDR8", "VARBIT", "JSONPATH", "PG_LSN"}
_OTHERS |= {"LINE", "LSEG", "BOX", "PATH", "POLYGON", "CIRCLE"}


def is_built_in(data_type: str) -> bool:
    """Whether a text names a type that one of the common dialects has. What is in its brackets is not checked."""
    if family_of(data_type) is not Family.OTHER:
        return True
    for rules in map(rules_for, _DIALECTS):
        cursor, dialect = Cursor.over(data_type, rules), rules.dialect
        first = cursor.peek()
        if (
            first in _OTHERS
            or dialect.tokenizer_class.KEYWORDS.get(first) in dialect.parser_class.TYPE_TOKENS
        ):
            rest = [cursor.peek(index) for index in cursor.outermost()][1:]
            return "<" in rest or all(key in sql_words(rules) for key in rest if key.isidentifier())
    return False
