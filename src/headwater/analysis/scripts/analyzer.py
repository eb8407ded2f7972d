"""Column lineage of SQL scripts: the entry points of this layer."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import cast

from headwater.analysis.binding.names import Callee, NameIndex, Names, index_catalog, triggers_in
from headwater.analysis.completeness.later_tables import with_later_tables
from headwater.analysis.dialects import check_dialect, rules_for
from headwater.analysis.effects import Columns, Enter, Outcome, Parts
from headwater.analysis.pure_sqlglot import require_pure_sqlglot
from headwater.analysis.routines.bodies import Bodies, call_targets, called_words
from headwater.analysis.routines.drops import changed_overloads
from headwater.analysis.routines.gaps import side_effects
from headwater.analysis.routines.registry import Routines, index_routines
from headwater.analysis.scripts.alike_names import AlikeNames, names_to_quote
from headwater.analysis.scripts.contents import MAX_PROBLEMS
from headwater.analysis.scripts.earlier_results import with_earlier_statements
from headwater.analysis.scripts.ordering import dependency_order
from headwater.analysis.scripts.reports import Reporter
from headwater.analysis.scripts.splitting import Kind, Piece, split
from headwater.analysis.scripts.variables import expand
from headwater.analysis.scripts.workers import Task, Workers
from headwater.analysis.statements import analyze_piece
from headwater.model.catalog.names import AssetKind, AssetName, is_storable, last_word
from headwater.model.lineage.reports import Capture, Derivation, Problem, Report
from headwater.model.lineage.sql import SOUGHT_TABLE, Catalog, Script, SqlAnalysis

__all__ = ["analyze_against", "analyze_definition", "analyze_script", "analyze_scripts", "check_dialect"]

_log = logging.getLogger("headwater")

# Less text than this is analysed in about the time that processes take to start.
PARALLEL_CHARACTERS = 300_000
# Each pass settles one more link of a chain of views written in reverse order.
_MAX_WORD = 256
_MAX_PASSES = 100
_UNSETTLED = f"This rests on a chain of over {_MAX_PASSES} definitions below it. Put each after its inputs."
# Stands for the target of a bare query, whose real name need not be one that SQL can write.
_DEFINED = "headwater_defined"


def analyze_script(script: Script, catalog: Catalog) -> SqlAnalysis:
    """Analyse one script. Bad SQL gives Problems; only an unknown dialect raises."""
    return analyze_scripts([script], catalog, workers=1)[0]


def analyze_scripts(
    scripts: Sequence[Script],
    catalog: Catalog,
    *,
    statement_seconds: float = 10,
    workers: int | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[SqlAnalysis]:
    """Analyse scripts in dependency order, each seeing what those before it define. This call blocks."""
    rules = [rules_for(check_dialect(script.dialect)) for script in scripts]
    pieces = [script_pieces(script) for script in scripts]
    order = dependency_order(list(zip(pieces, rules, strict=True)))
    tasks = [
        Task(piece, rules[index].name, None if position else search_path_of(scripts[index]))
        for index in order
        for position, piece in enumerate(pieces[index])
    ]
    workers = workers or _cores()
    large = sum(len(task.piece.text) for task in tasks) >= PARALLEL_CHARACTERS
    pool = Workers(tasks, workers, statement_seconds) if large and workers > 1 and len(tasks) > 1 else None
    done = count(1)

    def advance() -> None:
        if on_progress:
            on_progress(next(done), len(tasks))

    routines = index_routines(catalog, {script.origin for script in scripts})
    bodies = {index: Bodies(routines, scripts[index].origin, rules[index]) for index in order}
    outcomes: dict[int, list[Outcome]] = {}
    triggers = triggers_in(index_catalog(catalog))
    quoted: NameIndex = {}
    try:
        # A script may call a routine of a later one, or define the function of a later one's trigger.
        # So rounds repeat until neither changes.
        for attempt in range(_MAX_PASSES):
            stored, changes, before = index_catalog(catalog) | triggers, routines.changes, dict(outcomes)
            stored |= quoted
            for index in order:
                first = None if attempt else (pool, advance)
                outcomes[index], defined = script_outcomes(
                    scripts[index],
                    pieces[index],
                    stored,
                    statement_seconds,
                    bodies[index],
                    first,
                    before.get(index, ()),
                )
                stored.update(defined)
            if not attempt and (quoted := names_to_quote(((rules[i], outcomes[i]) for i in order), catalog)):
                continue
            if len(scripts) == 1 or (routines.changes == changes and triggers_in(stored) == triggers):
                break
            triggers = triggers_in(stored)
        else:
            outcomes = {
                index: _unsettled(outcomes[index], before[index], pieces[index], bodies[index])
                for index in order
            }
    finally:
        if pool:
            pool.close()
    alike = AlikeNames()
    checked = (
        (index, alike.check(pieces[index], [with_later_tables(found, stored) for found in outcomes[index]]))
        for index in order
    )
    return [_analysis(scripts[i], pieces[i], found, catalog.namespace, bodies[i]) for i, found in checked]


def _analysis(
    script: Script, pieces: Sequence[Piece], outcomes: Sequence[Outcome], namespace: str, bodies: Bodies
) -> SqlAnalysis:
    for crash in dict.fromkeys(outcome.crash for outcome in outcomes if outcome.crash):
        _log.error("Unexpected error while analysing %r\n%s", script.origin, crash)
    placed = [(piece.at, outcome) for piece, outcome in zip(pieces, outcomes, strict=True)]
    analysis = Reporter(script, namespace).analysis(placed)
    summaries = tuple((AssetName(AssetKind.PIPELINE, namespace, s.name), s) for s in bodies.summaries())
    has_overloads = rules_for(check_dialect(script.dialect)).among("postgres", "snowflake")
    overloads = changed_overloads(outcomes, namespace) if has_overloads else ()
    report = replace(analysis.report, summaries=summaries, overloads=overloads)
    # A trigger function counts as calling itself, so that a new trigger has it analysed again.
    calls = called_words(outcomes) | _trigger_functions(pieces, outcomes) | _tables_sought(outcomes, report)
    return replace(analysis, report=report, calls=calls, call_targets=call_targets(outcomes))


def _tables_sought(outcomes: Sequence[Outcome], report: Report) -> set[str]:
    """Return a word for each name that would have counted if it were a table's, such as that of a type."""
    answers = (answer for outcome in outcomes if not outcome.failed for answer in outcome.answers)
    sought = {last_word(cast(Parts, ask[1])[-1]) for ask, found in answers if ask[0] == "known" and not found}
    own = {last_word(facts.name.name) for facts in report.assets if facts.name.kind is AssetKind.DATASET}
    return {word + SOUGHT_TABLE for word in sought - own if is_storable(word) and len(word) < _MAX_WORD}


def _trigger_functions(pieces: Sequence[Piece], outcomes: Sequence[Outcome]) -> set[str]:
    """Return the last word of the name of each trigger function that the pieces define."""
    return {
        last_word(effect.routine.name)
        for piece, outcome in zip(pieces, outcomes, strict=True)
        for effect in outcome.effects
        if isinstance(effect, Enter) and re.search(r"(?i)\bRETURNS\W+trigger\b", piece.text)
    }


def analyze_against(
    script: Script, namespace: str, stored: NameIndex, seconds: float, routines: Routines
) -> SqlAnalysis:
    """Analyse one script against an index of names, which stays as it is."""
    pieces = script_pieces(script)
    bodies = Bodies(routines, script.origin, rules_for(check_dialect(script.dialect)))
    return _analysis(
        script, pieces, script_outcomes(script, pieces, stored, seconds, bodies)[0], namespace, bodies
    )


def analyze_definition(
    script: Script,
    target: AssetName,
    capture: Capture,
    stored: NameIndex,
    seconds: float,
    routines: Routines | None = None,
) -> tuple[Derivation, Columns]:
    """Analyse a bare query as the definition of `target`, and return its derivation and its columns.

    The query may read the target.
    """
    pieces = script_pieces(script)
    if not pieces or pieces[-1].kind is not Kind.STATEMENT:
        problem = Problem("There is no query here. End the SQL with one.", file=script.origin)
        return Derivation(capture, script.origin, target, (), problems=(problem,)), None
    pieces[-1] = as_view(pieces[-1], _DEFINED, rebuilt=capture is not Capture.VIEW)
    bodies = Bodies(routines or Routines(), script.origin, rules_for(check_dialect(script.dialect)))
    outcomes = script_outcomes(script, pieces, stored, seconds, bodies)[0]
    analysis = _analysis(script, pieces, outcomes, target.namespace, bodies)
    report = analysis.report
    facts = next((asset for asset in report.assets if asset.name.name.casefold().endswith(_DEFINED)), None)
    derivation = next((found for found in report.derivations if facts and found.target == facts.name), None)
    derivation = derivation or Derivation(capture, script.origin, target, (), sql=script.sql)
    known = derivation.columns_known and not any(outcome.faults for outcome in outcomes)
    known = known and not any(found.problems for found in report.derivations)
    spots = (*derivation.blind_spots, *report.blind_spots, *side_effects(analysis))
    result = replace(derivation, capture=capture, target=target, problems=analysis.problems[:MAX_PROBLEMS])
    result = replace(result, columns_known=known, blind_spots=spots)
    return result, facts.columns if facts else None


def as_view(query: Piece, name: str, rebuilt: bool) -> Piece:
    """Return a bare query as the definition of a view, with its positions unchanged. `name` is SQL."""
    head = f"CREATE VIEW {name} AS "
    return replace(query, text=head + query.text, shift=query.shift - len(head), rebuilt=rebuilt)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def script_pieces(script: Script) -> list[Piece]:
    require_pure_sqlglot()
    try:
        rules = rules_for(check_dialect(script.dialect))
        return with_earlier_statements(split(expand(script).text, rules), rules)
    except (RecursionError, IndexError) as error:
        if isinstance(error, IndexError):
            _log.exception("Unexpected error while splitting %r into statements", script.origin)
        # Text too broken to cut up is reported as one statement that does not parse.
        return [Piece(Kind.STATEMENT, f" {script.sql}", -1, (0, len(script.sql)))]


def search_path_of(script: Script) -> tuple[Parts, ...]:
    return tuple(tuple(prefix.split(".")) if prefix else () for prefix in script.search_path)


def _unsettled(
    outcomes: Sequence[Outcome], before: Sequence[Outcome], pieces: Sequence[Piece], bodies: Bodies
) -> list[Outcome]:
    """Give a fault to the pieces whose outcome the last pass still changed, or that rest on a routine's summary."""
    marked = []
    for index, (outcome, earlier, piece) in enumerate(zip(outcomes, before, pieces, strict=True)):
        calls = any(isinstance(answer, Callee) and answer.overloads for _, answer in outcome.answers)
        faults = (*outcome.faults, (_UNSETTLED, piece.at))
        marked.append(outcome if outcome is earlier and not calls else replace(outcome, faults=faults))
        bodies.add(index, piece, marked[-1])
    return marked


def script_outcomes(
    script: Script,
    pieces: Sequence[Piece],
    stored: NameIndex,
    seconds: float,
    bodies: Bodies,
    first: tuple[Workers | None, Callable[[], None]] | None = None,
    earlier: Sequence[Outcome] = (),
) -> tuple[list[Outcome], NameIndex]:
    """Return the outcome of each of a script's pieces, and the names that the script defines or changes.

    Views and routines may use what is defined below them, so passes repeat until names and summaries stop changing.
    `first` holds the workers and the report of progress for the first pass; `earlier` outcomes are kept if still valid.
    """
    rules = rules_for(check_dialect(script.dialect))
    outcomes = before = list(earlier)
    for _ in range(_MAX_PASSES):
        before, outcomes, changes = outcomes, [], bodies.routines.changes
        names = Names(stored, search_path_of(script), rules.temporary_marks, bodies.ahead, bodies.routines)
        pool, advance = first or (None, lambda: None)
        for index, piece in enumerate(pieces):
            names.site = (bodies.script, index)
            outcome = pool.propose(names) if pool else before[index] if before else None
            if outcome is None or not names.holds(outcome):
                outcome = analyze_piece(piece, rules, names, seconds)
            outcomes.append(outcome)
            names.apply(outcome.effects)
            bodies.add(index, piece, outcome)
            advance()
        bodies.finish()
        if names.changed == bodies.ahead and bodies.routines.changes == changes:
            return outcomes, names.changed
        bodies.ahead, first = names.changed, None
    return _unsettled(outcomes, before, pieces, bodies), names.changed
