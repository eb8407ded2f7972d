"""Puts scripts in an order in which each table is defined before it is read."""

from collections.abc import Sequence

from headwater.analysis.completeness.row_types import cast_types
from headwater.analysis.completeness.written_names import written_names
from headwater.analysis.dialects import Rules
from headwater.analysis.scripts.mentions import mentioned_inputs, mentioned_target
from headwater.analysis.scripts.pointed_to import defined_dataset, pointed_to
from headwater.analysis.scripts.splitting import Kind, Piece
from headwater.analysis.tokens import Cursor

_Name = tuple[str, ...]


def _names(pieces: Sequence[Piece], rules: Rules) -> tuple[dict[_Name, bool], set[_Name]]:
    """The names that a script defines (True if it creates, False if it alters), and those that it needs."""
    defined: dict[_Name, bool] = {}
    needed: set[_Name] = set()
    for piece in pieces:
        if piece.kind in (Kind.SKIPPED, Kind.CELL):
            continue
        cursor = Cursor.over(piece.text, rules)
        verb = cursor.peek()
        code_defined, code_needed = _code_names(piece, cursor)
        defined |= {_folded(name): True for name in code_defined}
        needed.update(map(_folded, code_needed))
        target = cursor.part(1).name() if piece.kind is Kind.HEADER else mentioned_target(cursor)
        target = defined_dataset(cursor) or target
        names = mentioned_inputs(cursor) + pointed_to(cursor)
        creates = verb in ("CREATE", "SELECT") or piece.kind is Kind.HEADER
        if verb == "CREATE" and (copied := cursor.find("LIKE", "OF")):
            names.append(cursor.part(copied + 1).name())
        elif verb in ("CALL", "EXEC", "EXECUTE"):
            names.append(cursor.part(1).name())
        needed |= {_folded(name) for name in (*names, () if creates else target) if name}
        if (
            target
            and (creates or verb == "ALTER")
            and not {"TEMP", "TEMPORARY"} & {cursor.peek(1), cursor.peek(3)}
        ):
            defined[_folded(target)] = creates or defined.get(_folded(target), False)
    return defined, needed


def _code_names(piece: Piece, cursor: Cursor) -> tuple[list[_Name], list[_Name]]:
    """The routines, packages and types that a piece defines and uses, marked so that no table has their names."""

    def marked(name: _Name, mark: str = "()") -> _Name:
        return (*name[:-1], name[-1] + mark)

    # A trigger's function comes after the trigger, which tells it what NEW and OLD stand for.
    is_trigger = piece.kind is Kind.HEADER and cursor.peek() == "TRIGGER"
    names = [] if is_trigger else list(written_names(cursor, 0))
    oracle = cursor.rules.among("oracle")
    used = [
        marked(name.parts)
        for name in names
        if name.after == "(" or (oracle and (len(name.parts) > 1 or not name.before))
    ]
    types = (
        names if piece.kind is Kind.HEADER else written_names(Cursor.over(piece.data_type, cursor.rules), 0)
    )
    for name in types:
        used += name.prefixes()[:2] if name.after == "%" else [marked(name.parts, " type")]
        is_type = name.after in ("", ",", ")", "[") or name.before in ("RETURNS", "SETOF")
        # Each of PostgreSQL's tables is a type too.
        used += [name.parts] if is_type and cursor.rules.among("postgres") and not name.is_sql_word else []
    used += (name.parts for name in cast_types(cursor, names))
    defined = []
    if piece.kind is Kind.HEADER and (own := cursor.part(1).name()):
        package = tuple(part for name in piece.into for part in name.split("."))
        defined.append(marked((*package, *own)))
        used += [marked(package, " package")] if package else []
    elif piece.package:
        package = tuple(piece.package.split("."))
        defined += [marked(package, " package"), *(marked((*package, name)) for name in piece.into)]
    elif cursor.peek() == "CREATE" and (kind := cursor.part(0, 5).find("TYPE")):
        defined += [marked(own, " type")] if (own := cursor.part(kind + 1).name()) else []
    return defined, used


def _folded(name: _Name) -> _Name:
    return tuple(part.casefold() for part in name)


def dependency_order(scripts: Sequence[tuple[Sequence[Piece], Rules]]) -> list[int]:
    """Return the indexes of the scripts, each after those that define what it needs.

    The given order holds wherever it can, and settles cycles.
    """
    if len(scripts) < 2:
        return list(range(len(scripts)))
    names = [_names(pieces, rules) for pieces, rules in scripts]
    definers: dict[str, list[tuple[_Name, int, bool]]] = {}
    for index, (defined, _) in enumerate(names):
        for name, creates in defined.items():
            definers.setdefault(name[-1], []).append((name, index, creates))

    def needs(index: int) -> list[int]:
        found: set[int] = set()
        for name in names[index][1] | names[index][0].keys():
            near = [d for d in definers.get(name[-1], ()) if d[0][-len(name) :] == name[-len(d[0]) :]]
            near = [d for d in near if d[0] == name] or near
            # In a folder of migrations, a file sees a table as the files before it left it.
            if any(creates and other <= index for _, other, creates in near):
                found |= {other for _, other, _ in near if other < index}
            else:
                alters = name in names[index][0]
                found |= {other for _, other, creates in near if creates or not alters}
            if name[-1].endswith("*"):
                shards = (group for last, group in definers.items() if last.startswith(name[-1][:-1]))
                found |= {other for group in shards for _, other, creates in group if creates}
        return sorted(found, reverse=True)

    order: list[int] = []
    seen: set[int] = set()
    stack = [(-1, list(reversed(range(len(scripts)))))]
    while stack:
        if not stack[-1][1]:
            order.append(stack.pop()[0])
        elif (index := stack[-1][1].pop()) not in seen:
            seen.add(index)
            stack.append((index, needs(index)))
    return order[:-1]
