"""The tables, routines and variables of one side, each with the statements that make it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, cast

from headwater.analysis import effects as do
from headwater.analysis.binding.names import Bound
from headwater.analysis.binding.values import Place, Ref
from headwater.analysis.review.meanings.shapes import Flaw
from headwater.analysis.review.sides.units import Unit
from headwater.analysis.review.sides.wording import wording
from headwater.analysis.scripts.splitting import Piece
from headwater.analysis.tokens import Cursor
from headwater.model.catalog.names import AssetName, words

CONDITIONS = "its conditions"
"""Names what decides whether the statements of a routine or a block run: its conditions, and its calls."""
STATEMENTS = "its statements"
"""Names the statements of a file that write nothing."""


@dataclass(eq=False)
class Life:
    """A table from its creation to its drop, under whatever names; or a routine, a variable or a stored asset."""

    name: AssetName
    key: AssetName
    """Equal to the key of its counterpart on the other side."""
    owner: AssetName | None = None
    """For what cannot be named from outside, such as a temporary table: the file or routine that stands for it."""
    creator: Unit | None = None
    is_view: bool = False
    is_ended: bool = False
    generation: int = 0
    """How many tables of its name migrations made and dropped before it."""
    former_names: list[AssetName] = field(default_factory=list)
    columns: do.Columns = None
    primary_key: tuple[str, ...] = ()
    renamed: list[tuple[str, str | None]] = field(default_factory=list)
    """The (old, new) names of its columns, in order. A dropped column has no new one."""
    steps: list["Step"] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    """The definitions that have it as their target."""
    flaws: list[tuple["Step", Flaw]] = field(default_factory=list)
    """The ways in which it stands in the way of a later statement."""

    @property
    def is_defined(self) -> bool:
        """Whether this side says what it is, unlike a table that is only read or written."""
        return bool(self.creator or self.units)

    @property
    def all_units(self) -> list[Unit]:
        return list(dict.fromkeys((*self.units, *(step.unit for step in self.steps))))

    def later_name(self, column: str, since: int) -> str | None:
        """Return a column's last name, after the changes from number `since` on; None if it is dropped."""
        current: str | None = column
        for old, new in self.renamed[since:]:
            current = new if current and current.casefold() == old.casefold() else current
        return current

    def first_name(self, column: str) -> str:
        """Return what tells a column from all others that the table has had."""
        for index in reversed(range(len(self.renamed))):
            old, new = self.renamed[index]
            if new == column:
                column = old
            elif old == column:
                # The name was free, and a later column took it.
                return f"{column} after {sum(earlier == old for earlier, _ in self.renamed[: index + 1])}"
        return column


class Use(NamedTuple):
    """A life as one statement met it."""

    life: Life
    since: int
    """How many of its columns had been renamed or dropped by then."""


@dataclass(eq=False)
class Body:
    """One definition of a routine."""

    routine: Life
    overload: str
    has_result: bool
    """Whether it is a function, or has an output parameter."""
    table: Life | None
    """The one that it is a trigger of."""
    steps: list["Step"] = field(default_factory=list)
    is_replaced: bool = False

    @cached_property
    def text(self) -> str:
        first = self.steps[0]
        return first.unit.positions.text((first.piece.at[0], max(step.piece.at[1] for step in self.steps)))

    @cached_property
    def wording(self) -> str:
        return wording(Cursor.over(self.text, self.steps[0].unit.rules), in_routine=True)

    @cached_property
    def watched(self) -> dict[Place, Life | None]:
        """The tables that its NEW and OLD stand for, each with its life if a statement uses it."""
        answers = (pair for step in self.steps for pair in step.outcome.answers)
        asked = (cast(tuple[Bound, ...], tables) for question, tables in answers if question[0] == "watched")
        used = {place: use.life for step in self.steps for place, use in (step.reads | step.writes).items()}
        return {table.place: used.get(table.place) for tables in asked for table in tables}

    @cached_property
    def names(self) -> set[str]:
        """The words by which its statements may name a table."""
        return {word for step in self.steps[1:] for word in words(step.reach)}


@dataclass(eq=False)
class Step:
    """One bound piece of a script."""

    unit: Unit
    piece: Piece
    outcome: do.Outcome
    number: int = 0
    """Its place in the order in which the side's statements run."""
    body: Body | None = None
    control: Life | None = None
    """The conditions that decide whether it runs."""
    settings: tuple[str, ...] = ()
    """The wording of the statements above it in its file that set how values are computed."""
    reads: dict[Place, Use] = field(default_factory=dict)
    writes: dict[Place, Use] = field(default_factory=dict)

    @cached_property
    def cursor(self) -> Cursor:
        return Cursor.over(self.piece.text, self.unit.rules)

    @cached_property
    def keys(self) -> list[str]:
        return [token.key for token in self.cursor.tokens]

    @property
    def verb(self) -> str:
        return self.keys[0] if self.keys else ""

    @cached_property
    def wording(self) -> str:
        return wording(self.cursor)

    @property
    def reach(self) -> str:
        """The text that names all that it may read. SQL that it builds may be put together anywhere around it."""
        around = self.body.text if self.body else self.unit.script.sql
        return around if self.outcome.dynamic else self.piece.text

    @property
    def attaches(self) -> bool:
        """Whether it puts a trigger on a table."""
        effects = self.outcome.effects
        return any(
            isinstance(effect, do.Attach) or (isinstance(effect, do.Enter) and effect.table)
            for effect in effects
        )

    @property
    def defines_view(self) -> bool:
        defined = (effect for effect in self.outcome.effects if isinstance(effect, do.Define))
        return any(effect.dataset_type == "VIEW" for effect in defined)

    @property
    def is_past(self) -> bool:
        """Whether what later becomes of its inputs cannot touch it: a migration runs it once, and no view is left."""
        if not self.unit.is_migration or self.body:
            return self.unit.is_migration and self.attaches
        return not self.defines_view or all(use.life.is_ended for use in self.writes.values())

    @property
    def is_stored_parsed(self) -> bool:
        """Whether it is a view that PostgreSQL keeps bound to its columns, whatever they are later called."""
        return self.unit.is_migration and self.unit.rules.name == "postgres" and self.defines_view

    def refs(self) -> list[Ref]:
        """Return all that it reads or names."""
        found = [*self.outcome.named]
        for effect in self.outcome.effects:
            if isinstance(effect, do.Write):
                found += (*effect.rows, *(ref for column in effect.columns for ref in column.refs))
            elif isinstance(effect, do.Refer):
                found += effect.refs
        return found
