"""Finds the strings that may hand a query or a table's name to a routine, as in `dblink('SELECT ...')`."""

import re
from collections.abc import Iterator

from headwater.analysis.completeness.sql_words import sql_words
from headwater.analysis.completeness.written_names import WrittenName, names_in_strings
from headwater.analysis.tokens import STRING, Cursor

_SQL_TEXT = re.compile(
    r"(?is)(\$\w*\$|\w?)(?:--[^\n]*+|/\*.*?\*/|\W)*+((begin|declare|do|create|copy|truncate|use|set|if)\b.*?\b)?"
    r"(select\b.*\bfrom|with\b.*\bselect|(insert|merge)\s+into|insert\b.*\b(select|values)|merge\b.*\busing"
    r"|update\b.*\bset|delete\s+from)\b"
)
# Routines that take keys, formats or messages, or that only look a name up.
_TAKES_NO_TABLE = re.compile(
    "JSON|OBJECT|XML[AEF]|MAP|STRUCT|FORMAT|CONCAT|REGCLASS|EXISTS?$|SIZE|PRIVILEGE|PROPERT|COL_|IDENT_|SEQUENCE|VAL$"
    "|SETTING|CONFIG|CONTEXT|DDL|^SP_|^NODES$|ERROR|PUT_LINE|LOG|AUDIT|MESSAGE|DEBUG|TRACE|STATS|^SYSTEM[$](?!.*REFERENCE)"
)
_LISTS = ("VALUES", "UNNEST", "LATERAL", "TABLE", "ONLY")


def is_sql_text(string: str) -> bool:
    """Whether a string, with its quotes, seems to hold a statement that reads or writes."""
    return bool(_SQL_TEXT.match(string[:5000]))


def names_in_arguments(cursor: Cursor, shift: int) -> Iterator[tuple[WrittenName, bool]]:
    """Yield each name that may be a table's in a routine's argument, and whether that argument is SQL."""
    tokens, rules = cursor.tokens, cursor.rules
    words, built_in = sql_words(rules), rules.dialect.parser_class.FUNCTIONS
    # T-SQL's EXEC has no brackets round its arguments.
    executed = cursor.part(1).name() if tokens and tokens[0].key in ("EXEC", "EXECUTE") else ()
    callers = [executed[-1].upper() if executed else ""]
    for index, token in enumerate(tokens):
        if token.key == "(":
            caller = tokens[index - 1].key if index else ""
            # After FROM, even one of SQL's own words is the name of a function.
            is_function = index > 1 and tokens[index - 2].key in ("FROM", "JOIN") and caller not in _LISTS
            callers.append(f"{caller}()" if is_function and caller in words else caller)
        elif token.key == ")" and len(callers) > 1:
            callers.pop()
        elif token.key == STRING and (caller := callers[-1])[:1].isalpha():
            # In a table's definition, these start a text about a column, and no argument.
            if caller in words or caller in built_in or tokens[index - 1].key in ("COMMENT", "DEFAULT"):
                continue
            text = cursor.text[token.start : token.end]
            names = list(names_in_strings([text], rules, (shift + token.start, shift + token.end)))
            if is_sql_text(text):
                yield from ((name, True) for name in names if name.stands_as_table or not name.is_sql_word)
            elif len(names) == 1 and not _TAKES_NO_TABLE.search(caller):
                is_first = tokens[index - 1].key == "(" or len(callers) == 1
                if is_first or len(names[0].parts) > 1:
                    yield names[0], False
