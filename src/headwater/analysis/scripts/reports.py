"""Turns the outcomes of a script's statements into its analysis."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from headwater.analysis import effects as do
from headwater.analysis.binding.computed.counts import counted_places
from headwater.analysis.binding.values import (
    ALL,
    ANY,
    Offsets,
    Place,
    PlaceKind,
    Ref,
    through,
)
from headwater.analysis.routines import gaps
from headwater.analysis.scripts.computations import Computations, constants_of, expressions_of
from headwater.analysis.scripts.contents import MAX_TEXTS, Content
from headwater.analysis.scripts.drafts import Draft, DraftKey, conditions_of, is_column
from headwater.analysis.scripts.history import TARGET, Entry, History, bodies_apart
from headwater.analysis.scripts.leftovers import Leftovers
from headwater.analysis.scripts.positions import Positions
from headwater.analysis.scripts.tracing import Traced, Tracer
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import (
    ROW_FLOWS,
    AssetFacts,
    Capture,
    DatasetType,
    Flow,
    Problem,
    Report,
)
from headwater.model.lineage.sql import Script, SqlAnalysis, SqlColumn, SqlInput, SqlStatement

_BESIDE_BUILT = (
    "This routine uses the table, and also runs SQL that is built at run time, which may read any of its columns. "
    "Write the SQL out, or add its edges by hand."
)


def _beside_built_sql(
    used: Iterable[Place], quoted: Sequence[do.Unaccounted], at: Offsets
) -> list[do.Unaccounted]:
    """Return a blind spot on the tables of a routine that builds SQL, other than those that its strings name."""
    covered = {name for left in quoted for name in left.names}
    tables = (
        place for place in used if place.kind is PlaceKind.DATASET and place.name.lower() not in covered
    )
    refs = frozenset(Ref(place, ALL, Flow.UNSPECIFIED) for place in tables)
    return [do.Unaccounted(_BESIDE_BUILT, at, refs)] if refs else []


class Reporter:
    """Builds the `SqlAnalysis` of one script."""

    def __init__(self, script: Script, namespace: str) -> None:
        self._script, self._namespace = script, namespace
        positions = Positions(script)
        self._text, self._span = positions.text, positions.span
        self._problems: dict[Problem, None] = {}
        self._statements: list[tuple[Offsets, SqlStatement]] = []
        self._drafts: dict[DraftKey, Draft] = {}
        self._computations: dict[DraftKey, Computations] = defaultdict(Computations)
        self._facts: dict[Place, AssetFacts] = {}
        self._leftovers = Leftovers(self._asset, self._span)

    def analysis(self, outcomes: Sequence[tuple[Offsets, do.Outcome]]) -> SqlAnalysis:
        """Build the analysis from the position and outcome of each piece, in the script's order."""
        script = History()
        bodies: dict[do.Enter, tuple[History, Offsets, list[Problem]]] = {}
        entered: list[do.Enter] = []
        quoted: dict[Place | None, list[do.Unaccounted]] = {}
        dynamic: dict[Place | None, Offsets] = {}
        used: dict[Place | None, set[Place]] = defaultdict(set)
        for at, outcome in bodies_apart(outcomes):
            problems = tuple(self._problem(message, where) for message, where in outcome.faults)
            for left in () if problems else outcome.unaccounted:
                self._problem(left.message, left.at)
            for effect in outcome.effects:
                if isinstance(effect, do.Enter):
                    script.record([do.Define(effect.routine)], at, None, ())
                    bodies[effect] = (History(script if effect.fixes_stars else None), at, [])
                    entered.append(effect)
                elif isinstance(effect, do.Leave) and entered:
                    history, header, found = bodies[entered[-1]]
                    bodies[entered.pop()] = (history, (header[0], at[1]), found)
            if entered:
                bodies[entered[-1]][2].extend(problems)
            (bodies[entered[-1]][0] if entered else script).record(
                list(outcome.effects), at, outcome.star, problems, outcome
            )
            routine = entered[-1].routine if entered else None
            quoted.setdefault(routine, []).extend(filter(None, [outcome.quoted]))
            used[routine].update(ref.place for ref in (*outcome.named, *outcome.changed))
            if outcome.dynamic:
                dynamic.setdefault(routine, at)
        for routine, names in quoted.items():
            if routine in dynamic and (routine is None or routine in script.current):
                self._leftovers.add(names, routine)
                if routine:
                    self._leftovers.add(_beside_built_sql(used[routine], names, dynamic[routine]), routine)
        for enter, (history, extent, found) in bodies.items():
            if enter.routine in script.current:
                history.follow_renames()
                self._body(enter.routine, history, extent, found)
        self._read(script, None)
        moved = [life for life in script.lives if life.first.kind in (PlaceKind.DATASET, PlaceKind.ROUTINE)]
        kept = [life for life in moved if not (life.created or life.ended) and life.first != life.place]
        for life in filter(script.displaced, kept):
            self._draft(Capture.QUERY, life.place, None).inputs.add(life.first)
            self._draft(Capture.QUERY, life.place, None).known = False
        renames = [(life.first, life.place) for life in kept if not script.displaced(life)]
        gone = {life.first for life in moved if life.ended and not life.created} - set(script.current)
        keys = sorted(self._drafts, key=lambda key: (key[1], key[0], key[2] or ()))
        derivations = tuple(
            self._computations[key].explain(
                self._drafts[key].derivation(key, self._script.origin, self._asset, self._leftovers),
                self._asset,
            )
            for key in keys
        )
        report = Report(
            self._script.origin,
            tuple(self._facts[place] for place in sorted(self._facts)),
            derivations,
            tuple((self._asset(old), self._asset(new)) for old, new in renames),
            tuple(map(self._asset, sorted(gone))),
            tuple(
                (self._asset(life.place), old, new)
                for life in moved
                if not life.ended
                for old, new in life.column_renames()
            ),
            *self._leftovers.beside(derivations),
            tuple(self._leftovers.dropped),
        )
        return SqlAnalysis(
            tuple(statement for _, statement in sorted(self._statements, key=lambda pair: pair[0])),
            tuple(sorted(self._problems, key=lambda problem: (problem.span, problem.message))),
            report,
            frozenset(name for _, outcome in outcomes for name in outcome.depends_on_columns),
        )

    def _body(self, routine: Place, history: History, extent: Offsets, problems: list[Problem]) -> None:
        """Add the lineage of a routine's body, with the routine's whole text as its SQL."""
        self._read(history, routine)
        drafts = [draft for key, draft in self._drafts.items() if key[2] == routine]
        if problems and not drafts:
            drafts = [self._draft(Capture.PIPELINE, routine, routine)]
        for draft in drafts:
            draft.texts = {self._text(extent): None}
            draft.problems |= dict.fromkeys(problems)

    def _problem(self, message: str, at: Offsets) -> Problem:
        problem = Problem(message, self._span(at), self._script.origin)
        self._problems[problem] = None
        return problem

    def _asset(self, place: Place) -> AssetName:
        kind = AssetKind.PIPELINE if place.kind is PlaceKind.ROUTINE else AssetKind.DATASET
        return AssetName(kind, place.namespace or self._namespace, place.name)

    def _draft(self, capture: Capture, target: Place, routine: Place | None) -> Draft:
        return self._drafts.setdefault((capture, target, routine), Draft())

    def _read(self, history: History, routine: Place | None) -> None:
        """Add the asset facts and the writes of a history."""
        for place, life in history.current.items():
            has_facts = (
                life.created or life.columns is not None or life.description or life.renamed or life.comments
            )
            if place.kind is PlaceKind.LOCATION:
                self._facts[place] = AssetFacts(self._asset(place), DatasetType.FILE)
            elif has_facts and place == life.place and place.kind in (PlaceKind.DATASET, PlaceKind.ROUTINE):
                self._facts[place] = AssetFacts(
                    self._asset(place),
                    life.dataset_type,
                    life.columns,
                    life.description,
                    column_facts=life.column_facts(),
                )
        tracer = Tracer(history, self._problem)
        for entry in tracer.entries():
            if isinstance(entry.write, do.Write):
                self._write(entry, entry.write, tracer, routine)
            elif isinstance(entry.write, do.Refer | do.Unrefer):
                self._refer(entry, entry.write, tracer)
            else:
                self._names(entry, tracer, routine)
                if entry.write:
                    tracer.empty(entry)

    def _refer(self, entry: Entry, effect: do.Refer | do.Unrefer, tracer: Tracer) -> None:
        """Add or end the references of a constraint or policy, unless its table is gone in the end."""
        life = entry.lives[TARGET][0]
        if life.ended or tracer.history.is_passing(life, None):
            return
        if isinstance(effect, do.Unrefer):
            self._leftovers.unrefer(life.place, effect.label)
        else:
            refs = tracer.stored(effect.refs, entry, Content())
            self._leftovers.refer(life.place, refs, entry.at, effect.label, effect.direct)

    def _names(self, entry: Entry, tracer: Tracer, routine: Place | None) -> Content:
        """Return what a statement names and leaves unaccounted for, in terms of stored tables, and keep both."""
        own = tracer.names(entry)
        self._leftovers.refer(routine, own.named, entry.at)
        self._leftovers.add(own.unaccounted, routine)
        if routine:
            made = {life.place for life in tracer.history.lives if life.created or life.ended}
            self._leftovers.refer(
                routine, (r for r in entry.changed if r.place not in made), entry.at, direct=True
            )
        return own

    def _write(self, entry: Entry, write: do.Write, tracer: Tracer, routine: Place | None) -> None:
        """Add one write: as a statement, and to its target's derivation or temporary content."""
        life = entry.lives.get(TARGET, (None, 0))[0]
        traced = tracer.write(entry, write, self._names(entry, tracer, routine))
        if write.via and not self._is_edge(entry, write, traced, routine):
            return
        unused, used, passing = traced.unused, traced.used, traced.passing
        columns, rows, lost = gaps.lost_results(traced.columns, traced.rows, entry.at)
        if not passing and (life or not routine):
            used.problems += tuple(self._problem(left.message, left.at) for left in lost)
            used.unaccounted |= dict.fromkeys(lost)
        variable = life is not None and life.place.kind is PlaceKind.VARIABLE
        every = rows.union(*(value.refs for value in columns))
        if variable and not any(ref.column is None for ref in write.rows):
            return
        unknown = sorted({ref.place.name for ref in every if ref.column in (ANY, ALL)})
        gap = not lost and any(value.name is None for value in columns)
        if (unknown or gap) and not passing:
            structs = [value.expression for value in columns if value.name is None and value.expression]
            source = " and ".join(unknown or structs) or "a table function or pivot"
            message = f"The columns of {source} are not known. Name them here, or import the definition."
            used.problems += (self._problem(message, entry.star or entry.at),)
        named = [value for value in columns if value.name]
        whole = {r for r in every if r.flow in ROW_FLOWS}
        whole |= rows | through(Flow.UNSPECIFIED, (r for v in columns if not v.name for r in v.refs))
        inputs = {ref.place for ref in every}
        known = not (used.problems or unknown or gap or (lost and life)) and (
            write.complete or bool(columns) or any(r.column for r in rows) or not inputs
        )
        read = {ref[:2] for ref in every}
        unused = frozenset(ref._replace(flow=Flow.UNSPECIFIED) for ref in unused if ref[:2] not in read)
        statement = SqlStatement(
            write.place.name if write.place and not variable else None,
            tuple(sorted(place.name for place in inputs if place.kind is not PlaceKind.ROUTINE)),
            tuple(
                SqlColumn(
                    v.name or "",
                    self._inputs(r for r in v.refs if r.flow not in ROW_FLOWS),
                    v.function,
                    v.expression,
                    expressions_of(v),
                    tuple(sorted(place.name for place in counted_places(v.refs))),
                    constants_of(v),
                )
                for v in named
            ),
            self._inputs(whole),
            known and not used.unaccounted,
            self._span(entry.at),
            routine.name if routine else None,
            tuple(sorted(place.name for place in inputs if place.kind is PlaceKind.ROUTINE)),
            tuple(replace(found, flows=frozenset()) for found in self._inputs(unused)),
            tuple(sorted({ref.place.name for ref in unused if ref.place not in inputs})),
            self._leftovers.blind_spots(used.unaccounted),
        )
        self._statements.append((entry.at, statement))
        target = routine if life is None or variable else None if passing else life.place
        if target and target != routine:
            self._computations[Capture.PIPELINE if routine else write.capture, target, routine].add(named)
        matters = inputs or used.named or used.unaccounted or (life and used.problems)
        if target is None or not (matters or (life and (routine or write.capture is Capture.VIEW))):
            return
        draft = self._draft(Capture.PIPELINE if routine else write.capture, target, routine)
        draft.inputs |= inputs - {routine}
        draft.known &= known or all(place.kind is PlaceKind.ROUTINE for place in inputs)
        draft.problems |= dict.fromkeys(used.problems)
        draft.named |= used.named
        draft.unaccounted |= used.unaccounted
        for at in sorted(used.texts):
            if len(draft.texts) <= MAX_TEXTS:
                draft.texts[self._text(at)] = None
        if life and variable and not life.place.namespace and len(columns) > 1:
            # A record takes whatever columns `*` gives it. Only those of its fields that are used count.
            every -= {
                ref
                for value in columns
                for ref in value.refs
                if (ref.at, ref.column) == (entry.star, value.name)
            } - rows
        if target == routine:
            named, whole = [], whole | through(Flow.UNSPECIFIED, every)
        draft.add_flows(named, whole)

    def _is_edge(self, entry: Entry, write: do.Write, traced: Traced, routine: Place | None) -> bool:
        """Whether a write that a call makes carries anything stored. If that cannot be followed, leave a blind spot."""
        if write.place and write.place.kind is PlaceKind.UNTRACED:
            if left := gaps.lost_inputs(write.place.name, traced.columns, entry.at):
                self._problem(left.message, left.at)
                self._leftovers.add([left], routine)
            return False
        every = traced.rows.union(*(value.refs for value in traced.columns))
        # Doubt alone about what a routine does with constants says nothing new of the table that it writes.
        carries = traced.used.unaccounted or any(ref.place.kind is not PlaceKind.UNTRACED for ref in every)
        return bool(carries) and write.via is not do.Via.RESULT and not traced.passing

    def _inputs(self, refs: Iterable[Ref]) -> tuple[SqlInput, ...]:
        grouped: dict[tuple[str, str], list[Ref]] = {}
        for ref in filter(is_column, refs):
            grouped.setdefault((ref.place.name, ref.column or ""), []).append(ref)
        return tuple(
            SqlInput(
                *key,
                frozenset(r.flow for r in same),
                tuple(map(self._span, sorted({r.at for r in same if r.at}))),
                conditions_of(same),
            )
            for key, same in sorted(grouped.items())
        )
