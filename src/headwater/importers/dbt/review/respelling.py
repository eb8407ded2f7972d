"""Gives production's names to relations that SQL spells otherwise than `ref` does, as `{{ target.schema }}.orders`."""

import re
from collections.abc import Mapping

from headwater.importers.dbt.project import Node

_QUOTES = '"`[]'
_PART = r'"[^"\n.]+"|`[^`\n.]+`|\[[^\]\n.]+\]|[\w$]+'
_DOTTED = re.compile(rf"(?<![\w.$])(?:{_PART})(?:\.(?:{_PART}))+")

_Parts = tuple[str, ...]


def moved_names(own: Mapping[str, Node], renamed: Mapping[str, Node]) -> dict[_Parts, _Parts]:
    """Return the parts of each new name by the case-folded parts of the old one, with and without the database."""
    found: dict[_Parts, set[_Parts]] = {}
    for key, node in own.items():
        old, new = node.name.casefold().split("."), renamed[key].name.split(".")
        if node.is_relation and len(old) == len(new):
            for start in range(len(old) - 1):
                found.setdefault(tuple(old[start:]), set()).add(tuple(new[start:]))
    only = {old: names.pop() for old, names in found.items() if len(names) == 1}
    return {old: new for old, new in only.items() if old != tuple(map(str.casefold, new))}


def with_moved_names(sql: str, before: str, moved: Mapping[_Parts, _Parts]) -> str:
    """Return SQL with the new names, quoted as it quotes them. A name that the base's SQL `before` has too stays."""

    def respelled(found: re.Match[str]) -> str:
        written = found[0].split(".")
        for size in (3, 2):
            new = moved.get(tuple(part.strip(_QUOTES).casefold() for part in written[:size]))
            if new and found[0] not in before:
                return ".".join([*map(_spelled_like, written, new), *written[len(new) :]])
        return found[0]

    return _DOTTED.sub(respelled, sql) if moved and sql != before else sql


def _spelled_like(written: str, name: str) -> str:
    bare = written.strip(_QUOTES)
    if bare.casefold() == name.casefold():
        return written
    if bare == written and not name.isidentifier():
        return f'"{name}"'
    return written.replace(bare, name.upper() if bare.isupper() else name)
