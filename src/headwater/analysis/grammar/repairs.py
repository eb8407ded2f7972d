"""Clauses of queries that SQLGlot refuses and that have no bearing on lineage."""

import re

from headwater.analysis.dialects import Rules

_OPTIONS = r"\((?:'[^']*'|[^()'])*\)"
_IGNORED = {
    "spark": (
        r"\bWITH\s+SCHEMA\s+EVOLUTION\b",
        r"(?<=\))\s*IF\s+NOT\s+EXISTS\b",
        r"(?<=[\w`])@(v\d+|\d{17})\b",
        r"\bFOR\s+SYSTEM_(?=VERSION\b)",
        r"\bMAX\s+RECURSION\s+LEVEL\s+\d+",
        rf"(?<=[\w`)])\s+WITH\s*{_OPTIONS}",
        r"(?<=\bINSERT INTO)\s+ONCE\b|(?<=\bINSERT)\s+ONCE(?=\s+INTO\b)",
    ),
    "bigquery": (
        r"(?<=\bSELECT)\s+WITH\s+(DIFFERENTIAL_PRIVACY|AGGREGATION_THRESHOLD)\b(?!\s*OPTIONS)",
        r"\bOPTIONS\s*\(\s*use_longest_match\s*=\s*\w+\s*\)",
    ),
    "postgres": (r"\bAT\s+LOCAL\b",),
}
# How BigQuery's legacy SQL starts a table's name, and the whole of such a name.
_LEGACY_START = re.compile(r"(?i)\b(FROM|JOIN|EACH|TABLE_DATE_RANGE\s*\()\s*\[[\w-]++[:.]")
_LEGACY_NAME = re.compile(r"\[([A-Za-z][\w-]*+[:.][\w.$-]++)\]")
_LEGACY_WORDS = r"(?i)(?<=\bJOIN)\s+EACH\b|(?<=\bGROUP)\s+EACH\b|\bWITHIN\s+RECORD\b|\bIGNORE\s+CASE\b"


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def without_ignored_clauses(text: str, rules: Rules) -> str:
    """Return the text with spaces in place of such clauses, so that positions hold."""
    for dialect, patterns in _IGNORED.items():
        for pattern in patterns if rules.among(dialect) else ():
            text = re.sub(pattern, _blank, text, flags=re.I)
    return text


def without_legacy_spellings(text: str, rules: Rules) -> str:
    """Return a query in BigQuery's legacy SQL with today's spellings, each as long as the old."""
    if not rules.among("bigquery") or not _LEGACY_START.search(text):
        return text
    text = _LEGACY_NAME.sub(lambda found: f"`{found[1].replace(':', '.')}`", text)
    return re.sub(r"(?i)\bCONTAINS(?=\s+['\"])", "LIKE    ", re.sub(_LEGACY_WORDS, _blank, text))
