"""Clauses of queries that SQLGlot refuses and that have no bearing on lineage."""

import re

from headwater.analysis.dialects import Rules

_OPTIONS = r"\((?:'[^']*'|[^()'])*\)"
_IGNORED = {
    "spark": (
        r"\bWITH\s+SCHEMA\s+EVOLUTION\b",
        r"(?<=\))\s*IF\s+NOT\s+EXISTS\b",
        r"(?<=[\w`])@(v\d+|\d{17})\b",
        r"\bMAX\s+RECURSION\s+LEVEL\s+\d+",
        rf"(?<=[\w`)])\s+WITH\s*{_OPTIONS}",
        r"(?<=\bINSERT INTO)\s+ONCE\b|(?<=\bINSERT)\s+ONCE(?=\s+INTO\b)",
    ),
    "bigquery": (r"(?<=\bSELECT)\s+WITH\s+(DIFFERENTIAL_PRIVACY|AGGREGATION_THRESHOLD)\b(?!\s*OPTIONS)",),
    "postgres": (r"\bAT\s+LOCAL\b",),
}


def without_ignored_clauses(text: str, rules: Rules) -> str:
    """Return the text with spaces in place of such clauses, so that positions hold."""
    for dialect, patterns in _IGNORED.items():
        for pattern in patterns if rules.among(dialect) else ():
            text = re.sub(pattern, lambda found: " " * len(found[0]), text, flags=re.I)
    return text
