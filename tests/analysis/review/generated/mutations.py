"""Edits to a generated project. One that finds no place to apply raises a LookupError."""

import re
from contextlib import contextmanager

from tests.analysis.review.generated.expressions import CONSTANTS, NAMES, kind_of
from tests.analysis.review.generated.pieces import BASE, HEAD, bracketed, call, render, sql, unedited, walk
from tests.analysis.review.generated.projects import FUNCTION, MIGRATION, MODEL, TABLE, File

EXPRESSIONS = ["value", "column", "constant", "operator", "function", "brackets", "else", "window", "strict"]
ROW_LOGIC = [
    *(
        "filter",
        "condition",
        "negation",
        "join",
        "set",
        "distinct",
        "grouping",
        "limit",
        "direction",
        "table",
    ),
    *("statement", "targets"),
]
TYPES = ["text", "text", "bigint", "numeric(9,2)", "float8", "boolean", "varchar(1)"]


class Mutations:
    def __init__(self, generator, project):
        self.generator, self.project = generator, project
        self.pick, self.chance = generator.pick, generator.chance

    def _files(self, *stages):
        return [file for file in self.project.files if file.stage in stages]

    def _find(self, *roles, where=lambda piece: True):
        """A piece that is not edited yet. Each file and role is as likely as another, however large it is."""
        files = self._files(MODEL, FUNCTION, *([TABLE] if self.project.declares_sources else []))
        for file in self.generator.random.sample(files, len(files)):
            found = [p for p in walk(file.body) if p.role in roles and p.edit is None and where(p)]
            if found:
                self._hide_later_than(file)
                role = self.pick(
                    [piece.role for piece in found] if self.chance(0.5) else [*{p.role: 0 for p in found}]
                )
                return self.pick([piece for piece in found if piece.role == role])
        raise LookupError

    def _hide_later_than(self, edited):
        """What is drawn anew for a file must not read what is built after it."""
        earlier = [file.name for file in self.project.files[: self.project.files.index(edited)]]
        made = self.generator.made
        self.generator.tables = {n: made[n] for n in earlier if n in made and n != edited.name}
        self.generator.functions = [file.name for file in self._files(FUNCTION) if file.name in earlier]

    def _redraw(self, roles):
        piece = self._find(*roles, where=lambda piece: piece.redraw)
        piece.edit = piece.redraw()

    def change_expression(self):
        self._redraw([*EXPRESSIONS, "type"])

    def change_rows(self):
        self._redraw(ROW_LOGIC)

    def add_column(self):
        outputs = self._find("outputs", "declarations")
        kind = self.pick(list(NAMES))
        name = self.generator.new_name(kind, [part.name for part in outputs.parts])
        if outputs.role == "outputs":
            added = sql(outputs.redraw(kind), f"AS {name}")
        else:
            added = f"{name} {'text' if kind == 'text' else 'int'}"
        position = self.pick([len(outputs.parts), self.generator.random.randint(0, len(outputs.parts))])
        outputs.parts.insert(position, sql(role="added", edit=added))

    def drop_column(self):
        # See `Queries.column_list` for why lists of names stay whole over unknown columns.
        roles = ["outputs", "declarations", *["names"] * self.project.declares_sources]
        columns = self._find(*roles, where=lambda piece: len(piece.parts) > 1)
        self.pick(columns.parts).edit = ""

    def rename_column(self):
        output = self._find("output", "name")
        name = self.generator.new_name(kind_of(output.name), [output.name])
        output.edit = sql(output.parts[0], f"AS {name}") if output.role == "output" else name

    def retype_column(self):
        output = self._find("output", "declaration")
        if output.role == "declaration":
            output.edit = (
                f"{output.name} {self.pick(TYPES[:5] if kind_of(output.name) == 'number' else ['varchar'])}"
            )
        else:
            output.edit = sql(call("CAST", sql(output.parts[0], "AS", self.pick(TYPES))), f"AS {output.name}")

    def reorder_columns(self):
        self._swap("outputs", "declarations", "names")

    def swap_arguments(self):
        self._swap("arguments", "list", "keys")

    def _swap(self, *roles):
        def movable(piece):
            return [part for part in piece.parts if not isinstance(part, str) and part.edit is None]

        first, second = self.generator.random.sample(
            movable(self._find(*roles, where=lambda p: movable(p)[1:])), 2
        )
        first.edit, second.edit = unedited(second), unedited(first)

    def swap_names(self):
        def named(piece):
            return [part for part in piece.parts if part.role == "output" and part.edit is None]

        first, second = self.generator.random.sample(
            named(self._find("outputs", where=lambda p: named(p)[1:])), 2
        )
        first.edit, second.edit = (
            sql(first.parts[0], f"AS {second.name}"),
            sql(second.parts[0], f"AS {first.name}"),
        )

    def rename_and_mend(self):
        """Only one column has a name with a number, so its readers are easy to find. One may be forgotten."""
        name = self._find("output", where=lambda piece: "_" in piece.name).name
        forgotten = self.pick(self._files(MODEL)) if self.chance(0.3) else None
        for file in self.project.files:
            if file is not forgotten:
                file.rewrites.append(lambda text: re.sub(rf"\b{name}\b", f"{name}_new", text))

    def drop_and_mend(self):
        name = self._find("output", where=lambda piece: "_" in piece.name).name
        for piece in (piece for file in self._files(MODEL) for piece in walk(file.body)):
            if piece.name == name:
                piece.edit = f"({CONSTANTS[kind_of(name)][0]})" if piece.role == "column" else ""

    def remove_model(self):
        name = self.pick(self._files(MODEL, FUNCTION)).name
        for file in self.project.files:
            if file.name == name:
                file.body.edit = ""

    def migrate(self):
        tables = [file for file in self._files(TABLE) if file.body.edit is None]
        table = self.pick(tables)
        old = self.pick([piece.name for piece in walk(table.body) if piece.role == "declaration"])
        new, type_ = self.generator.new_name(kind_of(old), [old]), self.pick(TYPES)
        default = f"{'text' if kind_of(new) == 'text' else 'int'} DEFAULT {CONSTANTS[kind_of(new)][0]}"
        actions = [
            f"DROP COLUMN {old}",
            f"RENAME COLUMN {old} TO {new}",
            f"ADD COLUMN {new} {default}",
            f"ALTER COLUMN {old} TYPE {type_} USING {old}::{type_}",
            f"DROP COLUMN {old}, ADD COLUMN {old} {default}",
        ]
        statements = [f"ALTER TABLE {table.name} {action}" for action in actions] * 2 + [
            f"ALTER TABLE {table.name} RENAME TO {table.name}_old",
            f"DROP TABLE {table.name}",
            f"DELETE FROM {table.name} WHERE {old} IS NULL",
            f"UPDATE {table.name} SET {old} = {CONSTANTS[kind_of(old)][0]}",
        ]
        if any(file.name == table.name for file in self._files(MIGRATION)):
            raise LookupError
        self.project.files.append(File(MIGRATION, table.name, sql(edit=self.pick(statements))))

    def _restyle(self, rewrite, stages=(MODEL, FUNCTION)):
        """Rewrites all but the quoted text of one file."""

        def outside_quotes(text):
            return "".join(p if p.startswith("'") else rewrite(p) for p in re.split(r"('[^']*')", text))

        self.pick(self._files(*stages)).rewrites.append(outside_quotes)

    def add_comments(self):
        self._restyle(lambda text: text.replace(" FROM ", " -- drop qty; later\nFROM /* k, * */ "))

    def change_layout(self):
        self._restyle(lambda text: text.replace(", ", "\n\t,").replace("(", "(\r\n  "))

    def change_case(self):
        self._restyle(self.pick([str.upper, str.lower]))

    # These two leave functions alone, since a review compares those word by word.

    def rename_aliases(self):
        self._restyle(lambda text: re.sub(r"\b(r|cte|w)(\d+)\b", r"other_\2\1", text), [MODEL])

    def add_brackets(self):
        spared = {piece for file in self._files(FUNCTION) for piece in walk(file.body)}
        piece = self._find("value", "condition", "column", where=lambda p: p not in spared and _is_closed(p))
        piece.edit = bracketed(unedited(piece))


def _is_closed(piece):
    """Whether brackets around it cannot change how operators bind."""
    return piece.role != "value" or re.fullmatch(r"\w*\([^()]*\)|CASE .* END", render(piece, BASE))


COSMETIC = [
    *(Mutations.add_comments, Mutations.change_layout, Mutations.change_case),
    *(Mutations.rename_aliases, Mutations.add_brackets),
]
REAL = [
    *[Mutations.change_expression, Mutations.change_rows] * 4,
    *[Mutations.add_column, Mutations.drop_column, Mutations.reorder_columns, Mutations.migrate] * 2,
    *(Mutations.rename_column, Mutations.retype_column, Mutations.swap_arguments, Mutations.swap_names),
    *(Mutations.rename_and_mend, Mutations.drop_and_mend, Mutations.remove_model),
]


@contextmanager
def mutated(generator, project):
    """Gives the project one to three edits for the length of the block. Yields the mutations that made them."""
    files = list(project.files)
    parts = [(piece, list(piece.parts)) for file in files for piece in walk(file.body)]
    kinds = generator.pick([COSMETIC, REAL + COSMETIC, *[REAL] * 6])
    applied, count = [], generator.pick([1, 1, 1, 2, 3])
    while len(applied) < count:
        mutation, before = generator.pick(kinds), project.texts(HEAD)
        try:
            mutation(Mutations(generator, project))
        except LookupError:
            continue
        if project.texts(HEAD) != before:
            applied.append(mutation)
    yield applied
    project.files = files
    for file in files:
        file.rewrites.clear()
    for piece, original in parts:
        piece.parts, piece.edit = original, None
