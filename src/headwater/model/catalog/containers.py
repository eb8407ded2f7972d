"""Finds the schemas and databases whose tables a SQL text may use without naming them."""

import re
from collections.abc import Iterable

_NAME = r"""["'`]?(?:[\w$]+["`]?\.["`]?)?([\w$]+)["'`]?"""
_WHOLE = re.compile(
    rf"(?i)\b(?:SCHEMA|DATABASE)\s+(?:IF\s+(?:NOT\s+)?EXISTS\s+)?{_NAME}\s+"
    rf"(?:CLONE|AS\s+\w+\s+OF|RENAME\s+TO|SWAP\s+WITH)\s+{_NAME}"
    rf"|\bENGINE\s*=?\s*Merge\s*\(\s*(?:currentDatabase\(\)|{_NAME})\s*,\s*'\^?(\w*)"
)


def container_patterns(texts: Iterable[str]) -> list[str]:
    """Return LIKE patterns for the tables in what the texts clone, rename, swap or merge as a whole."""
    patterns: set[str] = set()
    for text in texts:
        for first, second, merged, start in _WHOLE.findall(text):
            patterns.update(f"%{name}.%" for name in (first, second, merged) if name)
            patterns.update([f"%{start}%"] if start else [])
    return sorted(patterns)
