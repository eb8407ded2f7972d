"""Follows a session through its search path, temporary tables and prepared statements."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeVar

from headwater.analysis import effects as do
from headwater.analysis.binding.values import PlaceKind
from headwater.analysis.dialects import rules_for
from headwater.analysis.routines.bodies import Bodies
from headwater.analysis.routines.registry import Routines
from headwater.analysis.scripts.analyzer import script_outcomes, script_pieces
from headwater.analysis.scripts.mentions import mentioned_target
from headwater.analysis.tokens import Cursor
from headwater.model.catalog.names import last_word, may_be_same, words
from headwater.model.lineage.sql import Script
from headwater.model.usage.history import CUT, Shape

T = TypeVar("T")

# A session remembers no more than this of the statements behind one table, and of tables and prepared statements.
_MAX_CONTEXT = 30
_MAX_NAMES = 1000
_SECONDS = 5

_QUERY = re.compile(r"(?i)\(|(SELECT|WITH|VALUES|TABLE|FROM)\b")
_WRITE = re.compile(r"(?i)(INSERT|UPDATE|DELETE|MERGE)\b")
_INTO = re.compile(r"(?i)\bINTO\b")
_PREPARE = re.compile(r"(?is)PREPARE (\w+|\"[^\"]*\")(?: ?\(.*?\))? AS (.*)")
_EXECUTE = re.compile(r"(?is)EXECUTE (?!IMMEDIATE\b)(\w+|\"[^\"]*\")(?: ?\(.*)?")
_EXPLAIN = re.compile(
    r"(?is)EXPLAIN ?(?:ANALY[SZ]E(?: VERBOSE)? |\((?=[^()]*\bANALY[SZ]E\b(?! false| off))[^()]*\) ?)(.*)"
)
_RESETS = re.compile(r"(?i)(RESET (search_path|ALL)|DISCARD ALL)$")
_ENDS_TRANSACTION = re.compile(r"(?i)(COMMIT|END|ABORT|ROLLBACK)\b(?!.* TO )")


class Step(NamedTuple):
    """What a statement does to its session. Tables are named as it writes them, case-folded."""

    is_silent: bool = False
    """Whether it reads and writes no data, so that nothing of it is stored."""
    sets_path: bool = False
    created: str | None = None
    is_temporary: bool = False
    written: str | None = None
    ended: tuple[str, ...] = ()
    """The tables that it drops or renames."""
    prepares: bool = False
    emptied: tuple[str, ...] = ()

    @property
    def starts_state(self) -> bool:
        """Whether later statements of the session may depend on it."""
        return self.sets_path or self.prepares or self.created is not None


def what_runs(sql: str) -> str:
    """Return the statement that EXPLAIN ANALYZE runs, or else the statement itself."""
    return found[1] if (found := _EXPLAIN.match(sql)) else sql


def what_is_prepared(sql: str) -> str:
    """Return the statement that PREPARE holds, or else the statement itself."""
    return found[2] if (found := _PREPARE.match(sql)) else sql


def _outcomes(sql: str, dialect: str | None, search_path: tuple[str, ...] = ()) -> list[do.Outcome]:
    script = Script("", sql, dialect, search_path)
    bodies = Bodies(Routines(), "", rules_for(dialect))
    return script_outcomes(script, script_pieces(script), {}, _SECONDS, bodies)[0]


@lru_cache(maxsize=10_000)
def step_of(sql: str, dialect: str | None) -> Step:
    """Return what a shaped statement does to its session. Queries and writes are not parsed for this."""
    if _WRITE.match(sql):
        target = mentioned_target(Cursor.over(sql, rules_for(dialect)))
        return Step(written=".".join(target).casefold() if target else None)
    if sql.endswith(CUT) or (_QUERY.match(sql) and not _INTO.search(sql)):
        return Step()
    if _PREPARE.match(sql):
        return Step(prepares=True)
    outcomes = _outcomes(sql, dialect)
    effects = [effect for outcome in outcomes for effect in outcome.effects]
    tables = (PlaceKind.DATASET, PlaceKind.TEMPORARY)
    created = next((e.place for e in effects if isinstance(e, do.Define) and e.place.kind in tables), None)
    written = next((e.place for e in effects if isinstance(e, do.Write | do.Reshape) and e.place), None)
    ended = [
        e.place if isinstance(e, do.Drop) else e.old for e in effects if isinstance(e, do.Drop | do.Rename)
    ]
    harmless = (do.Use, do.Drop, do.DropOverload, do.Empty, do.Describe, do.Undrop, do.Step)
    return Step(
        all(isinstance(effect, harmless) for effect in effects)
        and not any(outcome.faults or outcome.unaccounted or outcome.named for outcome in outcomes),
        any(isinstance(effect, do.Use) for effect in effects),
        created and created.name.casefold(),
        bool(created and created.kind is PlaceKind.TEMPORARY),
        written and written.name.casefold(),
        tuple(place.name.casefold() for place in ended),
        emptied=tuple(effect.place.name.casefold() for effect in effects if isinstance(effect, do.Empty)),
    )


@lru_cache(maxsize=1000)
def _path_after(sql: str, dialect: str | None, path: tuple[str, ...]) -> tuple[str, ...]:
    effects = (effect for outcome in _outcomes(sql, dialect, path) for effect in outcome.effects)
    used = next(effect.search_path for effect in effects if isinstance(effect, do.Use))
    # PostgreSQL's search path names only schemas.
    database = path[0].split(".")[:-1] if path else []
    return tuple(
        ".".join((*database, *parts) if len(parts) == 1 else parts) for parts in used if parts != ("?",)
    )


def passing_tables(steps: Iterable[Step]) -> set[str]:
    """Return the tables that a session creates, and has dropped or renamed when it ends."""
    standing: dict[str, bool] = {}
    for step in steps:
        standing.update((name, False) for name in step.ended if name in standing)
        if step.created is not None:
            standing[step.created] = True
    return {name for name, stands in standing.items() if not stands}


class Session:
    """Gives each statement of one session, in the order that they ran, what it needs of those before it."""

    def __init__(self, passing: set[str]) -> None:
        self._passing = passing
        self._set: tuple[tuple[str, ...], bool] | None = None
        self._set_locally: tuple[tuple[str, ...], bool] | None = None
        self._made: dict[str, tuple[str, ...]] = {}
        self._prepared: dict[str, str] = {}

    def follow(self, shape: Shape) -> Shape | None:
        """Return the shape in its session, or None for a statement that reads and writes nothing."""
        if step_of(shape.sql, shape.dialect).prepares and (found := _PREPARE.match(shape.sql)):
            _remember(self._prepared, found[1].casefold(), found[2])
            return None
        if self._prepared and (found := _EXECUTE.fullmatch(shape.sql)):
            shape = shape._replace(sql=self._prepared.get(found[1].casefold(), shape.sql))
        step, is_given = step_of(shape.sql, shape.dialect), shape.is_path_known
        if (path := self._set_locally or self._set) and not is_given:
            placed = shape._replace(search_path=path[0], is_path_known=path[1])
        else:
            placed = shape
        if step.is_silent:
            self._follow_path(placed, step)
            for name in self._made_as(*step.emptied):
                creating = (
                    sql for sql in self._made[name] if sql != CUT and step_of(sql, shape.dialect).created
                )
                self._made[name] = (*creating, shape.sql)
        elif self._made or step.created is not None:
            placed = self._with_context(placed, step)
        for name in self._made_as(*step.ended):
            del self._made[name]
        return None if step.is_silent else placed

    def _follow_path(self, shape: Shape, step: Step) -> None:
        if step.sets_path:
            path = _path_after(shape.sql, shape.dialect, shape.search_path)
            setting = (path, "$user" not in shape.sql) if path else None
            if shape.sql.upper().startswith("SET LOCAL "):
                self._set_locally = setting
            else:
                self._set, self._set_locally = setting, None
        elif _RESETS.match(shape.sql):
            self._set = self._set_locally = None
        elif _ENDS_TRANSACTION.match(shape.sql):
            self._set_locally = None

    def _made_as(self, *names: str | None) -> list[str]:
        return (
            [made for made in self._made if any(name and may_be_same(made, name) for name in names)]
            if names
            else []
        )

    def _with_context(self, shape: Shape, step: Step) -> Shape:
        named = words(shape.sql)
        used = (
            made for name, made in self._made.items() if last_word(name) in named and name != step.created
        )
        context = tuple(dict.fromkeys(sql for made in used for sql in made))
        if step.created is not None and (step.is_temporary or step.created in self._passing):
            _remember(self._made, step.created, (*context, shape.sql))
        elif step.created is None and shape.sql not in context:
            made = (*context, shape.sql) if len(context) < _MAX_CONTEXT else (*context[:_MAX_CONTEXT], CUT)
            self._made.update(dict.fromkeys(self._made_as(step.written), made))
        steps = (step_of(sql, shape.dialect) for sql in (*context, shape.sql))
        passing = {own.created for own in steps if not own.is_temporary and own.created in self._passing}
        return shape._replace(context=context, passing=tuple(sorted(filter(None, passing))))


def _remember(known: dict[str, T], name: str, value: T) -> None:
    known.pop(name, None)
    known[name] = value
    if len(known) > _MAX_NAMES:
        del known[next(iter(known))]
