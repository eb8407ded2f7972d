"""The summaries of the routines that an import knows: those that are stored, and those that its scripts define."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from headwater.analysis.binding.values import PlaceKind
from headwater.model.catalog.names import last_word
from headwater.model.lineage.routines import Holder, Output, RoutineSummary, Signature
from headwater.model.lineage.sql import Catalog

Site = tuple[int, int]
"""Where something stands in an import: the number of its script, and that of its piece."""
Summaries = tuple[RoutineSummary, ...]


class Routines:
    """Summaries by the name of their routine. It lasts through all passes, which improve them until none changes.

    What is stored from the `origins` that are being analysed is out of date. `again` says that those scripts were
    imported before, so that their definitions may have been replaced since.
    """

    def __init__(
        self,
        stored: Mapping[str, Summaries] | None = None,
        origins: Collection[str] = (),
        again: bool = False,
    ) -> None:
        stored = stored or {}
        self._stored = {
            name: tuple(_from_elsewhere(s) for s in own if s.origin not in origins)
            for name, own in stored.items()
        }
        self._definers = {
            (s.name, s.signature.overload): s.origin for own in stored.values() for s in own if again
        }
        self._defined: dict[str, dict[str, dict[Site, RoutineSummary]]] = {}
        self._by_script: dict[int, dict[int, RoutineSummary]] = {}
        self._setters: dict[Holder, dict[Site, Output]] = {}
        self._callers: dict[str, set[Site]] = {}
        self.changes = 0
        """How often a summary has been added or changed."""

    def add_script(self) -> int:
        """Return the number of the next script. Scripts count as run in that order."""
        self._by_script[len(self._by_script)] = {}
        return len(self._by_script) - 1

    def at(self, site: Site) -> RoutineSummary | None:
        return self._by_script.get(site[0], {}).get(site[1])

    def define(self, site: Site, summary: RoutineSummary) -> None:
        if (old := self.at(site)) == summary:
            return
        if old:
            del self._defined[last_word(old.name)][old.name][site]
            for holder, _ in old.writes:
                self._setters.get(holder, {}).pop(site, None)
        self._defined.setdefault(last_word(summary.name), {}).setdefault(summary.name, {})[site] = summary
        self._by_script.setdefault(site[0], {})[site[1]] = summary
        for holder, output in summary.writes:
            if holder.kind == PlaceKind.VARIABLE and holder.namespace:
                self._setters.setdefault(holder, {})[site] = output
        self.changes += 1

    def begin(self, site: Site, summary: RoutineSummary) -> None:
        """Add a routine that is met for the first time, with a summary in which nothing flows yet.

        Those that have called it as an unknown function start afresh too. If it calls them in turn, what they
        guessed would otherwise go round for ever.
        """
        self.define(site, summary)
        words = [last_word(summary.name)]
        while words:
            for caller in self._callers.pop(words.pop(), ()):
                if old := self.at(caller):
                    self.define(caller, empty_summary(old.name, old.origin, old.signature))
                    words.append(last_word(old.name))

    def note_calls(self, site: Site, words: Iterable[str]) -> None:
        for word in words:
            self._callers.setdefault(word, set()).add(site)

    def named_like(self, name: str) -> Iterable[str]:
        """Return the routines that the scripts define whose names end in the same word."""
        return (other for other, sites in self._defined.get(last_word(name), {}).items() if sites)

    def overloads(self, name: str, site: Site | None = None) -> Summaries | None:
        """Return a routine's summaries as they are at a site, or else in the end. None if it has no known body."""
        defined = sorted(self._defined.get(last_word(name), {}).get(name, {}).items())
        earlier = [summary for at, summary in defined if site and at <= site]
        found = (*self._stored.get(name, ()), *(earlier or filter(self._stands, (s for _, s in defined))))
        if not found:
            return self._stored.get(name)
        return tuple({summary.signature.overload: summary for summary in found}.values())

    def held(self, variable: Holder) -> tuple[Output, ...]:
        """Return all that any routine puts into a package's variable."""
        return tuple(output for _, output in sorted(self._setters.get(variable, {}).items()))

    def of_script(self, script: int) -> Summaries:
        """Return the last definition in a script of each routine."""
        own = (summary for _, summary in sorted(self._by_script[script].items()))
        return tuple({(s.name, s.signature.overload): s for s in own if self._stands(s)}.values())

    def _stands(self, summary: RoutineSummary) -> bool:
        return (
            self._definers.get((summary.name, summary.signature.overload), summary.origin) == summary.origin
        )

    def excerpt(self, words: Collection[str]) -> "Routines":
        """Return a copy for another process, with only the routines whose names end in one of these words."""
        names = [name for name in self._stored if last_word(name) in words]
        names += (name for word in words for name in self.named_like(word))
        return Routines({name: self.overloads(name) or () for name in names})


def empty_summary(name: str, origin: str, signature: Signature) -> RoutineSummary:
    """Return a summary in which nothing flows. Recursive calls start from that, and each pass adds to it."""
    return RoutineSummary(
        name, origin, signature, Output(tuple((column, ()) for column in signature.columns))
    )


def _from_elsewhere(summary: RoutineSummary) -> RoutineSummary:
    """Return a stored summary with a gap for the package variables that it sets, since their readers are not here."""
    writes = (
        (Holder(PlaceKind.UNTRACED, summary.name), Output((("", tuple(output.reads())),)))
        if holder.kind == PlaceKind.VARIABLE and holder.namespace
        else (holder, output)
        for holder, output in summary.writes
    )
    return replace(summary, writes=tuple(writes))


def index_routines(catalog: Catalog, origins: Collection[str] = ()) -> Routines:
    """Return the routines of a catalog, without what it has from the `origins` that are about to be analysed."""
    return Routines(catalog.summaries, origins, catalog.is_later)
