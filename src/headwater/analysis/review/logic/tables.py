"""What CREATE TABLE and ALTER TABLE say of a table beyond its columns' names: defaults, constraints and options."""

from itertools import pairwise

from headwater.analysis import effects as do
from headwater.analysis.binding.definitions.columns import field_of, is_constraint, is_other_part
from headwater.analysis.binding.definitions.phrases import before, take
from headwater.analysis.binding.definitions.tables import list_and_options
from headwater.analysis.review.logic.parts import Constraint, Finding, Parts
from headwater.analysis.review.logic.surroundings import Surroundings
from headwater.analysis.review.meanings.shapes import Flaw
from headwater.analysis.review.sides.wording import wording
from headwater.analysis.tokens import STRING, Cursor
from headwater.model.catalog.names import last_word

_VALUE_WORDS = {
    "DEFAULT",
    "GENERATED",
    "AS",
    "COLLATE",
    "IDENTITY",
    "AUTO_INCREMENT",
    "MASK",
    "MASKING",
    "MASKED",
}
_VALUE_WORDS |= {"MATERIALIZED", "ALIAS", "EXPRESSION", "USING", "AUTOINCREMENT"}
_CONSTRAINT_WORDS = {"PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "EXCLUDE"}
_ROW_WORDS = {"PARTITION", "SUBPARTITION", "TRUNCATE", "LOCATION", "POLICY", "SECURITY", "TRIGGER", "RULE"}
_ROW_WORDS |= {
    "FILTER",
    "TTL",
    "INHERIT",
    "INHERITS",
    "ENGINE",
    "OPTIONS",
    "SERVER",
    "FORMAT",
    "SERDE",
    "CONVERT",
}
_NEW_CONSTRAINT = (
    "It has a new constraint. Whether the rows that it has and gets meet that depends on the data."
)


def add_definition(around: Surroundings, parts: Parts) -> None:
    """Add what a statement of DDL says of a table. It adds nothing of any other statement."""
    step, life = around.step, around.life
    cursor = step.cursor.part(0)
    verb, kind = cursor.peek(), cursor.part(0, 8).find("TABLE", "INDEX")
    if verb not in ("CREATE", "ALTER") or kind is None or step.body:
        return
    place, since = next(((p, use.since) for p, use in step.writes.items() if use.life is life), (None, 0))
    table = _Table(around, since, parts)
    cursor.index = kind + 1
    if cursor.peek(-1) == "INDEX":
        if "UNIQUE" in step.keys[:kind]:
            table.constrain("", cursor.part(cursor.find("ON") or kind))
        return
    take(cursor, "IF NOT EXISTS", "IF EXISTS")
    cursor.take("ONLY")
    cursor.name()
    if verb == "ALTER":
        for action in cursor.items():
            table.action(action)
    elif not any(isinstance(e, do.Write) and e.place == place and e.rows for e in step.outcome.effects):
        listed, options = list_and_options(cursor.part(cursor.index))
        for item in listed.items() if listed else ():
            table.element(item)
        table.options(options)


class _Table:
    def __init__(self, around: Surroundings, since: int, parts: Parts) -> None:
        self._step, self._life, self._logic = around.step, around.life, around.logic
        self._routine, self._since, self._parts = around.routine, since, parts

    def constrain(self, column: str, rule: Cursor, suits_new_column: bool = False) -> None:
        start = self._step.piece.shift + rule.offset
        flaw = Flaw(
            _NEW_CONSTRAINT, (start, start + len(rule.rest())) if rule.tokens else self._step.piece.at, False
        )
        self._logic.constraints[column, wording(rule)] = Constraint(
            Finding(self._step.unit, flaw), suits_new_column
        )

    def options(self, options: Cursor) -> None:
        options = _without_comments(options)
        if _ROW_WORDS & {token.key for token in options.tokens}:
            self._parts.rows.append(wording(options))

    def element(self, item: Cursor) -> None:
        """Read a column's definition, or a constraint."""
        if is_constraint(item):
            if _CONSTRAINT_WORDS & {token.key for token in item.tokens}:
                self.constrain("", item.part(item.index + 2 * (item.peek() == "CONSTRAINT")))
        elif field := field_of(item):
            self._column(field.name, item)

    def _column(self, name: str, rest: Cursor) -> None:
        rest = _without_comments(rest)
        keys = [token.key for token in rest.tokens]
        if not (column := self._life.later_name(name, self._since)):
            return
        has_value = bool(_VALUE_WORDS.intersection(keys))
        if has_value:
            start = next(index for index, key in enumerate(keys) if key in _VALUE_WORDS)
            value = before(rest.part(start), "NOT NULL", "CONSTRAINT", *_CONSTRAINT_WORDS)
            self._parts.add(column, wording(rest.part(0, 1)) * (keys[0] == "DROP") + wording(value))
            before_brackets = (name for name, after in pairwise(value.tokens) if after.key == "(")
            called = (last_word(value.text[name.start : name.end]) for name in before_brackets)
            for meaning in filter(None, map(self._routine, called)):
                self._parts.add(column, meaning)
        identity = self._life.first_name(column)
        is_required = "NOT NULL" in " ".join(keys) and keys[0] != "DROP"
        if is_required or "PRIMARY" in keys:
            self.constrain(identity, rest.part(0, 0), has_value)
        for word in sorted(_CONSTRAINT_WORDS.intersection(keys)):
            self.constrain(identity, rest.part(keys.index(word)), not has_value or word == "PRIMARY")

    def action(self, action: Cursor) -> None:
        verb = take(action, "ADD COLUMN", "ADD COLUMNS", "ADD")
        take(action, "IF NOT EXISTS")
        if verb and (verb != "ADD" or not is_other_part(action) or is_constraint(action)):
            listed = action.group()
            for item in listed.items() if listed else [action]:
                self.element(item)
        elif take(action, "ALTER COLUMN", "MODIFY COLUMN", "CHANGE COLUMN", "ALTER", "MODIFY", "CHANGE"):
            self._column(action.column(), action)
        elif action.peek() != "RENAME" and not take(action, "DROP COLUMN", "DROP CONSTRAINT"):
            self.options(action)


def _without_comments(cursor: Cursor) -> Cursor:
    """Return the remaining tokens without `COMMENT 'text'`."""
    tokens, kept = cursor.tokens[cursor.index :], []
    for index, token in enumerate(tokens):
        lead = [other.key for other in tokens[max(0, index - 2) : index] if other.key != "="]
        if token.key != "COMMENT" and not (
            token.key in (STRING, "=") and lead[-1:] in (["COMMENT"], ["DESCRIPTION"])
        ):
            kept.append(token)
    return Cursor(cursor.text, kept, cursor.rules)
