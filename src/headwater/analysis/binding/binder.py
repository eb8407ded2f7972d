"""The state of analysing one statement: what it asked about names, what it does, what went wrong."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from sqlglot import exp

from headwater.analysis.binding.constructs.live_tables import without_live_schema
from headwater.analysis.binding.names import Bound, Names, Role
from headwater.analysis.binding.run_time_names import bind_run_time_name, has_variable
from headwater.analysis.binding.values import (
    ANY,
    NamedColumn,
    Offsets,
    Place,
    PlaceKind,
    Ref,
    Relation,
    Value,
    matching,
    reading,
)
from headwater.analysis.budget import Budget
from headwater.analysis.dialects import Rules
from headwater.analysis.effects import Block, Effect, Outcome, Parsed, Parts, Question, Unaccounted
from headwater.model.catalog.names import MAX_NAME_BYTES, is_storable
from headwater.model.lineage.reports import Flow, SchemaField

if TYPE_CHECKING:
    from headwater.analysis.binding.scopes import Scope

P = ParamSpec("P")
T = TypeVar("T")

BOUND = "bound"
"""The key in a node's `meta` that says that binding has dealt with it."""

TERM = "term"
"""The key in the `meta` of an operand of AND for its extent in the parsed text."""
PARSED = "parsed"
"""The key in a tree's `meta` for the text that was parsed, if parts of the statement were replaced for that."""


class Unreadable(Exception):
    """The statement cannot be understood. `at` counts from the start of the script."""

    def __init__(self, message: str, at: Offsets | None = None) -> None:
        super().__init__(message)
        self.at = at


class BuiltAtRunTime(Unreadable):
    """The statement runs SQL whose text is only known then."""

    def __init__(self) -> None:
        super().__init__(
            "This SQL is built when the script runs, so it cannot be analysed. Add its edges by hand."
        )


class Binder:
    """Collects the effects, faults and name lookups of one statement while it is bound."""

    def __init__(
        self,
        rules: Rules,
        names: Names,
        budget: Budget,
        at: Offsets,
        bind: Callable[[exp.Expr, "Scope"], Relation],
    ) -> None:
        self.rules = rules
        self.names = names
        self.budget = budget
        self.at = at
        self._bind = bind
        self.text = ""
        """The text that was parsed last; its first character stands at `shift` in the script."""
        self.shift = 0
        self.statement = ""
        """The whole text of the statement."""
        self.earlier: tuple[tuple[str, int], ...] = ()
        """The text and shift of the statements that ran just before it, if it reads the result of one."""
        self.server: Parts = ()
        """The other database that runs the query being bound. Its name goes before those of the tables."""
        self.strings_read: set[Offsets] = set()
        """The strings that were understood as a name, a path or a query."""
        self.late = False
        """Whether the statement defines a view, which may read tables that are defined below it."""
        self.star: Offsets | None = None
        self.effects: list[Effect] = []
        self.depends_on_columns: set[str] = set()
        self.rebuilt = False
        """Whether the statement is a model that is built anew from its text, so that no `*` in it is fixed."""
        self.fixes_stars = False
        """Whether the database stores each `*` as the list of columns that it stands for now."""
        self.moves_no_data = False
        """Whether the statement is of a kind that is known to move no data, so that its names need no account."""
        self.labels: set[str] = set()
        """Case-folded words that name something other than a table or column here, such as a constraint."""
        self.schema: Parts = ()
        """The schema of a CREATE SCHEMA that holds this statement, where its bare names are looked up first."""
        self.dynamic = False
        self.unmatched: list[Unaccounted] = []
        self.row_type: Place | None = None
        """The table that the type read last was taken from."""
        self.trees: list[exp.Expr] = []
        self.kept_trees: dict[str, tuple[exp.Expr, bool]] | None = None
        self.parsed: Parsed | None = None
        """The first of `trees`, if trees are kept."""
        self.typed: list[tuple[Place, SchemaField]] = []
        self.tables: dict[Bound, Role] = {}
        """Every table that was bound. One that is both read and changed counts as read."""
        self.table_names: set[Parts] = set()
        """The names of those tables, as they are written."""
        self.named: set[Ref] = set()
        self.changed: set[Ref] = set()
        self.unaccounted: list[Unaccounted] = []
        self.spelled: list[NamedColumn] = []
        """The columns that the text names, in the order in which they were bound."""
        self.step_labels: dict[str, tuple[str, ...]] = {}
        """What each case-folded name stands for in the steps of formulas."""
        self.in_condition = False
        """Whether a term of a condition is being bound, so that the conditions of its subqueries are parts of it."""
        self.outputs: list[tuple[str, Relation]] = []
        """The variables that calls have set through OUT parameters, and that are still to be assigned."""
        self.followed: set[Place] = set()
        """The routines whose calls were applied to their arguments."""
        self.into: tuple[str, ...] = ()
        """The variables that take the statement's result."""
        self.using: tuple[str, ...] = ()
        """The variables that stand for the statement's placeholders."""
        self.block = Block()
        self._faults: dict[tuple[str, Offsets], None] = {}
        self._errors: dict[str, str | None] = {}
        self._answers: dict[Question, object] = {}

    def outcome(self) -> Outcome:
        return Outcome(
            tuple(self.effects),
            tuple(self._faults),
            tuple(self._answers.items()),
            frozenset(self.depends_on_columns),
            self.star,
            named=frozenset(self.named),
            changed=frozenset(self.changed),
            unaccounted=tuple(dict.fromkeys(self.unaccounted)),
            dynamic=self.dynamic,
            unmatched=tuple(self.unmatched),
            block=self.block,
            errors=tuple(self._errors.items()),
            typed=tuple(self.typed),
            parsed=self.parsed,
        )

    @property
    def has_faults(self) -> bool:
        return bool(self._faults)

    def note_named(self, values: Iterable[Value], at: Offsets | None) -> None:
        """Note that the text names these columns here, unless an inner query has named them already."""
        self.named.update(
            Ref(ref.place, ref.column, Flow.UNSPECIFIED, at)
            for value in values
            for ref in value.refs
            if ref.at is None and ref.flow is Flow.IDENTITY
        )

    def note_type(self, place: Place) -> None:
        """Note that the text names a table in order to take the type of its rows."""
        self.named.add(Ref(place, None, Flow.UNSPECIFIED, self.at))
        self.tables.setdefault(Bound(place), Role.NEW)
        self.depend_on(place)
        self.row_type = place

    def note_field(self, variable: str, field: str) -> None:
        """Note that `variable.field` needs the column of the table that the variable takes its type from."""
        if table := self.ask(self.names.row_table, variable):
            for bound in self.ask(self.names.known, tuple(table.name.split("."))):
                found = matching(field, relation_of(bound).columns)
                self.changed.update(Ref(bound.place, column.name, Flow.UNSPECIFIED) for column in found)

    @contextmanager
    def without_faults(self) -> Iterator[None]:
        """Forget the faults that are recorded within."""
        faults = dict(self._faults)
        try:
            yield
        finally:
            self._faults = faults

    def ask(self, method: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a method of `names` and remember the answer. Arguments go by position."""
        answer = self._answers[(method.__name__, *args)] = method(*args, **kwargs)
        return answer

    def fault(self, message: str, at: Offsets | None = None) -> None:
        """Record a problem, by default at the whole statement."""
        self._faults[message, at or self.at] = None

    def error(self, message: str, at: Offsets | None = None, name: str | None = None) -> None:
        """Record a fault for which the database refuses the statement too, such as a column that is missing."""
        self._errors[message] = name
        self.fault(message, at)

    def query(self, node: exp.Expr, scope: "Scope") -> Relation:
        """Bind a query or a writing statement, and return the rows that it gives."""
        return self.budget.descend(lambda: self._bind(node, scope))

    def table(self, parts: Parts, role: Role, at: Offsets | None = None) -> Bound:
        """Bind a table's name, and record a fault if it is ambiguous."""
        if not parts or not parts[-1].strip():
            raise Unreadable("A table's name is missing here.", at)
        parts = (*self.server, *without_live_schema(parts, role, self))
        if not is_storable(name := ".".join(parts)) or len(name.encode()) > MAX_NAME_BYTES:
            raise Unreadable(f"A table's name holds a NUL or is over {MAX_NAME_BYTES} bytes. Change it.", at)
        if self.schema and len(parts) == 1:
            inside = (*self.schema, *parts)
            parts = inside if role is Role.NEW or self.ask(self.names.known, inside) else parts
        bound = self.ask(self.names.table, parts, role, self.late and role is Role.INPUT)
        if has_variable(name) or has_variable(bound.place.name):
            bound = bind_run_time_name(parts, bound, role, at or self.at, self)
        if bound.rivals:
            choices = " or ".join(bound.rivals[:5])
            self.fault(f"The name {'.'.join(parts)} could be {choices}. Write the one you mean in full.", at)
            rivals = frozenset(
                ref for rival in bound.rivals for ref in reading(Place(PlaceKind.DATASET, rival))
            )
            message = f"The name {name} could mean this dataset. Write the one you mean in full."
            self.unaccounted.append(Unaccounted(message, at or self.at, rivals))
        self.table_names.add(parts)
        if self.tables.get(bound) is not Role.INPUT:
            self.tables[bound] = role
        if role is Role.INPUT and bound.place.kind is PlaceKind.DATASET:
            self.named |= reading(bound.place)
        if bound.columns is None and role is Role.INPUT:
            self.depend_on(bound.place)
        return bound

    def depend_on(self, place: Place | None) -> None:
        """Note that the outcome would change if the columns of this dataset did."""
        if place and place.kind is PlaceKind.DATASET:
            self.depends_on_columns.add(place.name)

    def name(self, node: exp.Expr) -> str:
        """Return an identifier in the dialect's letter case, and mark it as one that binding has looked at."""
        while isinstance(node, exp.Column | exp.ColumnDef | exp.Ordered):
            node = node.this
        node.meta[BOUND] = True
        mark = "##" if node.args.get("global_") else "#" if node.args.get("temporary") else ""
        return self.rules.fold(mark + node.name, bool(node.args.get("quoted")) or node.is_string)

    def where(self, first: exp.Expr, last: exp.Expr | None = None) -> Offsets | None:
        """Return the position in the script of one node, or of the run from `first` to `last`."""
        start, end = first.meta_get("start"), (last or first).meta_get("end")
        return None if start is None or end is None else (self.shift + start, self.shift + end + 1)


@lru_cache(maxsize=1024)
def relation_of(bound: Bound) -> Relation:
    """Return a whole table as a relation: its columns, or one gap if they are not known."""
    place = bound.place
    if bound.columns is None:
        return Relation((Value(None, frozenset({Ref(place, ANY, Flow.IDENTITY)})),), reading(place), place)
    columns = (
        Value(c.name, frozenset({Ref(place, c.name, Flow.IDENTITY)}), c.data_type) for c in bound.columns
    )
    return Relation(tuple(columns), reading(place), place)
