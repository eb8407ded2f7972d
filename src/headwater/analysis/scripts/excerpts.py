"""Finding what each statement of a script does to which asset, and leaving statements out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from headwater.analysis import effects as do
from headwater.analysis.binding.names import index_catalog
from headwater.analysis.binding.values import Place, PlaceKind
from headwater.analysis.dialects import check_dialect, rules_for
from headwater.analysis.routines.bodies import Bodies
from headwater.analysis.routines.registry import index_routines
from headwater.analysis.scripts.analyzer import analyze_definition, script_outcomes, script_pieces
from headwater.analysis.scripts.history import bodies_apart
from headwater.analysis.scripts.reports import Reporter
from headwater.analysis.scripts.splitting import Kind
from headwater.analysis.scripts.variables import expand
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import Capture, Derivation
from headwater.model.lineage.sql import Catalog, Script, SqlAnalysis

_KINDS = {PlaceKind.DATASET: AssetKind.DATASET, PlaceKind.ROUTINE: AssetKind.PIPELINE}


@dataclass(slots=True)
class Part:
    """One statement outside any routine, or one whole routine."""

    start: int
    end: int
    is_routine: bool = False
    defines: set[AssetName] = field(default_factory=set)
    """What it creates or drops."""
    changes: set[AssetName] = field(default_factory=set)
    """What it writes, alters or renames. A routine changes nothing until it is called."""


@dataclass(frozen=True, slots=True)
class Outline:
    parts: tuple[Part, ...]
    analysis: SqlAnalysis
    is_query: bool
    """Whether the script is one bare query."""


class Outliner:
    """Analyses scripts one by one against one catalog, and remembers the results. Its calls block."""

    def __init__(self, catalog: Catalog, seconds: float) -> None:
        self._catalog, self._seconds = catalog, seconds
        self._index = index_catalog(catalog)
        self._outlines: dict[Script, Outline] = {}

    def outline(self, script: Script) -> Outline:
        if script not in self._outlines:
            pieces, rules = script_pieces(script), rules_for(check_dialect(script.dialect))
            bodies = Bodies(index_routines(self._catalog, [script.origin]), script.origin, rules)
            outcomes = script_outcomes(script, pieces, self._index, self._seconds, bodies)[0]
            placed = [(piece.at, outcome) for piece, outcome in zip(pieces, outcomes, strict=True)]
            analysis = Reporter(script, self._catalog.namespace).analysis(placed)
            expanded = expand(script)
            parts = self._parts((expanded.written(at), outcome) for at, outcome in placed)
            is_query = (
                [piece.kind for piece in pieces] == [Kind.STATEMENT]
                and [statement.target for statement in analysis.statements] == [None]
                and not (parts[0].defines or parts[0].changes)
            )
            self._outlines[script] = Outline(parts, analysis, is_query)
        return self._outlines[script]

    def definition(self, script: Script, target: AssetName) -> tuple[Derivation, do.Columns]:
        """Return the lineage and the columns of a bare query that builds `target`."""
        routines = index_routines(self._catalog)
        return analyze_definition(script, target, Capture.QUERY, self._index, self._seconds, routines)

    def _parts(self, outcomes: Iterable[tuple[tuple[int, int], do.Outcome]]) -> tuple[Part, ...]:
        parts: list[Part] = []
        depth = 0
        for (start, end), outcome in bodies_apart(outcomes):
            if not depth:
                parts.append(Part(start, end))
            part = parts[-1]
            part.end = max(part.end, end)
            for effect in outcome.effects:
                if isinstance(effect, do.Enter) and not depth:
                    part.is_routine = True
                    part.defines |= self._assets([effect.routine])
                elif isinstance(effect, do.Define | do.Drop) and not depth:
                    part.defines |= self._assets([effect.place])
                elif not depth:
                    part.changes |= self._assets(_changed_by(effect))
                depth = max(0, depth + isinstance(effect, do.Enter) - isinstance(effect, do.Leave))
        return tuple(parts)

    def _assets(self, places: Iterable[Place | None]) -> set[AssetName]:
        return {
            AssetName(_KINDS[place.kind], self._catalog.namespace, place.name)
            for place in places
            if place and place.kind in _KINDS
        }


def _changed_by(effect: do.Effect) -> list[Place | None]:
    if isinstance(effect, do.Write | do.Reshape | do.Empty | do.Undrop):
        return [effect.place]
    if isinstance(effect, do.Rename):
        return [effect.old, effect.new]
    return [effect.holder] if isinstance(effect, do.Refer | do.Unrefer) else []


def without(script: Script, parts: Iterable[Part]) -> Script:
    """Return a script with blanks in place of some parts, so that the others keep their lines and columns."""
    kept: list[str] = []
    done = 0
    for start, end in sorted((part.start, part.end) for part in parts):
        start, end = max(start, done), max(end, done)
        kept += script.sql[done:start], re.sub(r"[^\r\n]", " ", script.sql[start:end])
        done = end
    return replace(script, sql="".join(kept) + script.sql[done:])
