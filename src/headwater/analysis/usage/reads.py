"""Finds what a shape reads, what it may read, and what it writes."""

import re
from collections.abc import Iterable, Iterator

from headwater.analysis import effects as do
from headwater.analysis.binding.names import Bound, Callee, Role
from headwater.analysis.binding.values import ALL, ANY, PlaceKind, Ref
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.usage.binding import BoundShape, ShapeBinder, tables_named
from headwater.analysis.usage.shapes import HIDDEN_SQL
from headwater.analysis.usage.writes import is_unnamed, lineage_of, lost_with_literals
from headwater.model.catalog.names import MAX_NAME_BYTES, is_storable
from headwater.model.lineage.reports import Capture, Problem, Report, SchemaField
from headwater.model.usage.history import CUT, Doubt, Shape, ShapeAnalysis, Touch, origin_of

_SYSTEM = re.compile(
    r"(?i)(.*\.)?(information_schema|pg_catalog|pg_toast)\..*|(.*\.)?pg_\w+|(snowflake|system)\..*\..*|.*\._\w+\.anon\w+"
)
_ROWS_ONLY = re.compile(rf"(?is)(INSERT(?!.*\bSELECT\b).*?\bVALUES ?\([^()]*\)?).*{CUT}")
_CALL = re.compile(r"(?i)(CALL|EXEC|EXECUTE)\b")
_ANYTHING = "So it may read anything, and `unused` lists nothing that this history covers."


def analyze_shape(shape_id: int, shape: Shape, binder: ShapeBinder) -> ShapeAnalysis:
    """Analyse one shape against the binder's catalog. Bad SQL gives problems and doubts, and never an error."""
    origin = origin_of(shape_id)
    doubts = {Doubt(name, is_resolved=True) for name in shape.tables}
    if shape.sql.endswith(CUT) and (rows_only := _ROWS_ONLY.fullmatch(shape.sql)):
        # What is cut off is more rows.
        shape = shape._replace(sql=rows_only[1].rstrip(f" ,{CUT})") + ")")
    if shape.sql == CUT:
        problem = Problem(f"The export does not say what a statement read. {_ANYTHING}", file=origin)
        return ShapeAnalysis(Report(origin), doubts=frozenset(doubts), is_opaque=True, problems=(problem,))
    bound = binder.bind(shape, origin)
    start = len(shape.script) - len(shape.sql)
    first = next((n for n, piece in enumerate(bound.pieces) if piece.at[0] >= start), len(bound.pieces))
    own = bound.outcomes[first:]
    reads = _Reads(shape, bound, binder)
    for outcome, runs in _whether_they_run(own):
        reads.add(outcome, runs and not shape.sql.endswith(CUT))
    report = lineage_of(shape, bound, binder.catalog.namespace)
    written = {(derivation.target.name, None, Touch.WRITE) for derivation in report.derivations}
    opacity = _opacity(shape, bound.pieces[first:], own, binder.dynamic_names(shape))
    fault = f"{opacity} {_ANYTHING}" if opacity else next(_faults(own, bool(report.derivations)), None)
    return ShapeAnalysis(
        report,
        frozenset(touch for touch in reads.touches | written if _fits(touch[0]) and _fits(touch[1] or "-")),
        frozenset(doubt for doubt in doubts | reads.doubts if _fits(doubt.name)),
        tuple(table for table in reads.created if _fits(table[0])),
        opacity is not None,
        (Problem(fault, file=origin),) if fault else (),
    )


def _faults(outcomes: Iterable[do.Outcome], has_lineage: bool) -> Iterator[str]:
    """Yield what was not understood, apart from the details of definitions that are not stored anyway."""
    for outcome, runs in _whether_they_run(outcomes):
        # Nobody imports the database's own catalog, so its columns are never known.
        names = [bound.place.name for _, _, bound in tables_named(outcome)]
        is_about_system = bool(names) and all(map(_SYSTEM.fullmatch, names))
        if outcome.failed or ((runs or has_lineage) and not is_about_system):
            yield from (message for message, _ in outcome.faults)
            yield from (left.message for left in outcome.unaccounted)


def _fits(name: str) -> bool:
    return bool(name.strip()) and is_storable(name) and len(name.encode()) <= MAX_NAME_BYTES


def _whether_they_run(outcomes: Iterable[do.Outcome]) -> Iterator[tuple[do.Outcome, bool]]:
    """Pair each outcome with whether its statement ran, and did not merely define a view or a routine."""
    depth = 0
    for outcome in outcomes:
        depth += sum(isinstance(effect, do.Enter) for effect in outcome.effects)
        writes = [effect for effect in outcome.effects if isinstance(effect, do.Write)]
        is_view = any(
            w.capture is Capture.VIEW and w.place and w.place.kind is PlaceKind.DATASET for w in writes
        )
        yield outcome, bool(writes) and not depth and not is_view
        depth -= sum(isinstance(effect, do.Leave) for effect in outcome.effects)


def _opacity(shape: Shape, pieces: list[Piece], outcomes: list[do.Outcome], dynamic: list[str]) -> str | None:
    """Return why a statement may read tables that it does not name, or None if it cannot."""
    if shape.sql.endswith(CUT):
        return "The text of this statement is cut short."
    if any(isinstance(effect, do.Enter) for outcome in outcomes for effect in outcome.effects):
        return None
    # A script may run a variable that was set to a literal.
    runs_literal = any(piece.kind is Kind.STATEMENT and piece.text.startswith("?") for piece in pieces)
    if runs_literal or HIDDEN_SQL in shape.sql or any(outcome.dynamic for outcome in outcomes):
        return "This statement runs SQL that the history does not show."
    if dynamic and not shape.lists_nested:
        return f"This statement uses {dynamic[0]}, which runs SQL that is built at run time."
    named = (named for outcome in outcomes for named in tables_named(outcome))
    if any(role is Role.INPUT and is_unnamed(bound.place.name) for _, role, bound in named):
        return "This statement reads a table whose name the history does not show."
    callees = (answer for outcome in outcomes for _, answer in outcome.answers if isinstance(answer, Callee))
    if _CALL.match(shape.sql) and not shape.lists_nested and (callee := next(callees, None)):
        return f"The definition of {callee.place.name} is not imported." if callee.overloads == () else None
    return None


class _Reads:
    """Adds up what the statements of one shape read."""

    def __init__(self, shape: Shape, bound: BoundShape, binder: ShapeBinder) -> None:
        self._shape, self._stored_names, self._datasets = shape, bound.stored_names, binder.catalog.datasets
        self._passing = bound.passing
        self._is_lossy = lost_with_literals(shape)
        self.touches: set[tuple[str, str | None, Touch]] = set()
        self.doubts: set[Doubt] = set()
        self.created: list[tuple[str, tuple[SchemaField, ...]]] = []

    def add(self, outcome: do.Outcome, runs: bool) -> None:
        for left in outcome.unaccounted:
            self.doubts.update(map(Doubt, (*left.names, *(name for name, _ in self._stored(left.refs)))))
        unsure = self._note_names(outcome)
        writes = [effect for effect in outcome.effects if isinstance(effect, do.Write)]
        refs = outcome.named.union(*(w.rows for w in writes), *(c.refs for w in writes for c in w.columns))
        read = set(self._stored(refs))
        if runs and not outcome.failed:
            self._count({pair for pair in read if pair[0] not in unsure}, outcome)
        else:
            unsure |= {name for name, _ in read} - {self._name(e.place.name) for e in _definitions(outcome)}
        self.doubts.update(Doubt(name) for name, _ in read if name in unsure)
        # A temporary table may have gone unseen, as at a commit. Its name is then a stored table's again.
        temporary = (ref.place.name for ref in refs if ref.place.kind is PlaceKind.TEMPORARY)
        self.doubts.update(Doubt(name, is_resolved=True) for name in temporary)
        for effect in outcome.effects:
            # What was read under the old name is now under the new one.
            if isinstance(effect, do.Rename) and effect.old not in self._passing:
                self.doubts.add(Doubt(self._name(effect.new.name)))
        self.created += [
            (self._name(effect.place.name), effect.columns or ())
            for effect in _definitions(outcome)
            if not (outcome.failed or self._is_lossy or is_unnamed(effect.place.name))
            and effect.place not in self._passing
        ]

    def _name(self, bound_name: str) -> str:
        return self._stored_names.get(bound_name, bound_name)

    def _stored(self, refs: Iterable[Ref]) -> Iterator[tuple[str, str | None]]:
        for ref in refs:
            name = self._name(ref.place.name)
            if ref.place.kind is PlaceKind.DATASET and (
                name in self._datasets or not _SYSTEM.fullmatch(name)
            ):
                yield name, ref.column

    def _note_names(self, outcome: do.Outcome) -> set[str]:
        """Add the doubts about what the names of tables stand for, and return those that were not resolved."""
        unsure = set()
        for parts, role, bound in tables_named(outcome):
            name = self._name(bound.place.name)
            if role is not Role.INPUT:
                continue
            if bound.rivals or bound.place in self._passing or is_unnamed(name):
                unsure.add(name)
                self.doubts.update(map(Doubt, bound.rivals))
            self.doubts.update(Doubt(meant, is_resolved=True) for meant in self._meanings(parts, bound))
        return unsure

    def _meanings(self, parts: do.Parts, bound: Bound) -> list[str]:
        """Return the names whose namesakes a written name may stand for, now or once they are defined."""
        if len(parts) > 1:
            return [bound.place.name]
        if not self._shape.is_path_known:
            return [parts[0]]
        elsewhere = self._shape.search_path if bound.columns is None else ()
        return [bound.place.name, *(f"{prefix}.{parts[0]}" for prefix in elsewhere)]

    def _count(self, read: set[tuple[str, str | None]], outcome: do.Outcome) -> None:
        tables = {name for name, _ in read}
        self.touches.update((name, None, Touch.READ) for name in tables)
        self.touches.update(
            (name, None, Touch.ALL_COLUMNS) if column in (ANY, ALL) else (name, column, Touch.READ)
            for name, column in read
            if not is_unnamed(column or "")
        )
        # A `*` also reads the columns that a table gets later. Where the columns are not known, a name could be
        # that of the whole row, or of another table's column.
        starred = {self._name(name) for name in outcome.depends_on_columns}
        for name in tables:
            known, named = self._datasets.get(name), {column for table, column in read if table == name}
            if known is None:
                may_be_row = any(column and self._is_alias(column) for column in named)
                is_open = len(tables) > 1 or may_be_row or (outcome.star is not None and name in starred)
            else:
                is_open = name in starred
            if is_open or outcome.faults or self._is_lossy or any(map(is_unnamed, filter(None, named))):
                self.touches.add((name, None, Touch.ANY_COLUMN))

    def _is_alias(self, word: str) -> bool:
        pattern = rf"(?i)\b(FROM|JOIN) (\S+\.|\S+ (AS )?)?\W?{re.escape(word)}\b"
        return bool(re.search(pattern, self._shape.sql))


def _definitions(outcome: do.Outcome) -> list[do.Define]:
    return [e for e in outcome.effects if isinstance(e, do.Define) and e.place.kind is PlaceKind.DATASET]
