"""Follows the commands and statements with which a script sets its variables."""

import re
from collections.abc import Callable

from headwater.analysis.dialects import Rules
from headwater.analysis.scripts.mentions import mentioned_inputs
from headwater.analysis.tokens import QUOTED, STRING, Cursor

_SETS = re.compile(r"(?i)[\s\ufeff]*(?::setvar|\\set|!define|DEF(?:INE)?)\s+([\w-]+)(?:\s*=\s*|\s+)(.*)")
_FORGETS = re.compile(
    r"(?i)[\s\ufeff]*(?:UNDEF(?:INE)?|\\unset|\\getenv|ACC(?:EPT)?|:setvar|COL.*\s(?:NEW|OLD)_V\w*)\s+([\w-]+)"
)
_SCANNING = re.compile(r"(?i)SET\b.*\b(?:DEF(?:INE)?|SCAN)\s+(\S+)")
_HIVE_SET = re.compile(r"(?is)SET\s+(?!VAR(?:IABLE)?\s)([\w.:-]+)\s*=\s*(.*)")
_BRANCHES = frozenset({"IF", "CASE", "WHILE", "LOOP", "REPEAT", "FOR", "BEGIN"})
# Values that double with each definition must not fill the memory.
_MAX_VALUE = 2000


class Variables:
    """The variables whose text is known at one point of a script. `fill` replaces the variables within a value."""

    def __init__(self, rules: Rules, fill: Callable[[str], str]) -> None:
        self._rules, self._fill = rules, fill
        self._values: dict[str, str] = {}
        self._branching = False
        self.scanning = True
        """Whether SQL*Plus takes `&` for the start of a variable."""

    def get(self, name: str) -> str | None:
        return self._values.get(_key(name))

    def _set(self, name: str, value: str | None) -> None:
        if value is None or len(value) > _MAX_VALUE:
            self._values.pop(_key(name), None)
        else:
            self._values[_key(name)] = value

    def read_command(self, line: str) -> None:
        """Note what a command of sqlcmd, psql, SnowSQL or SQL*Plus sets."""
        if (found := _SETS.match(line)) and (value := found[2].strip().removesuffix(";")):
            quoted = re.match(r"""'((?:[^']|'')*)'|"([^"]*)\"""", value)
            text = (quoted[1] or quoted[2] or "").replace("''", "'") if quoted else value.split()[0]
            self._set(found[1], None if value.startswith("`") else self._fill(text))
        elif found := _FORGETS.match(line):
            self._set(found[1], None)
        elif found := _SCANNING.match(line):
            self.scanning = found[1].strip(";'\"").upper() in ("ON", "&")

    def read_setting(self, cursor: Cursor) -> bool:
        """Note what Hive's SET or a Databricks widget sets. Return whether the statement does nothing else."""
        if not self._rules.among("hive"):
            return False
        self._branching |= cursor.peek() in _BRANCHES or cursor.peek(2) in _BRANCHES
        if cursor.peek(1) == "WIDGET":
            default = cursor.find("DEFAULT")
            given = self.evaluate(cursor.part(default + 1, default + 2)) if default else None
            self._set(cursor.part(3 if default else 2).column(), given or None)
            return not mentioned_inputs(cursor)
        # Within a compound statement, SET assigns to a variable of the SQL itself.
        if (found := _HIVE_SET.match(cursor.rest())) and (not self._branching or "." in found[1]):
            value, more, _ = found[2].partition("\n")
            self._set(found[1], self._fill(value.strip()))
            return not more and cursor.find("(") is None
        return False

    def read_assignment(self, cursor: Cursor) -> None:
        """Note the text that a session variable of Snowflake or Databricks gets, for IDENTIFIER to use."""
        if not self._rules.among("snowflake", "spark"):
            return
        self._branching |= cursor.peek() in _BRANCHES and cursor.peek(1) not in ("", "TRANSACTION")
        verb = cursor.find("SET", "DECLARE", "UNSET")
        if verb is None or (verb and cursor.peek(verb - 1) not in ("THEN", "ELSE", "BEGIN", "DO", "LOOP")):
            return
        cursor.index = verb + 1
        cursor.take("OR", "REPLACE")
        _ = cursor.take("VARIABLE") or cursor.take("VAR")
        listed = cursor.group()
        names = [item.column() for item in listed.items()] if listed else [cursor.column()]
        sign = cursor.find("=", "DEFAULT")
        given = cursor.part(len(cursor.tokens) if sign is None else sign + 1)
        values = (given.group() or given).items() if listed else [given]
        sure = len(values) == len(names) and not (self._branching and cursor.tokens[verb].key == "SET")
        for index, name in enumerate(names):
            self._set(name, self.evaluate(values[index]) if sure else None)

    def evaluate(self, expression: Cursor) -> str | None:
        """Return the text of strings and variables that are concatenated, or None for any other expression."""
        parts = []
        while key := expression.peek():
            if key == STRING or (key == QUOTED and self._rules.among("spark")):
                parts.append(self._fill(expression.literal()))
            elif key in ("|", ",", "(", ")", "$", ":") or (key, expression.peek(1)) == ("CONCAT", "("):
                expression.index += 1
            elif key.startswith("${"):
                parts.append(self._fill(expression.column()))
            elif key.isidentifier() and key != "SELECT" and expression.peek(1) in ("", "|", ",", ")"):
                value = self.get(expression.column())
                parts.append("${" + key.lower() + "}" if value is None else value)
            else:
                return None
        return "".join(parts) if parts else None


def _key(name: str) -> str:
    return name.casefold().removeprefix("hivevar:").removeprefix("hiveconf:").removeprefix("var:")
