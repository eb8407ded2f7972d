"""One request's view of the store."""

import asyncio
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

from headwater.model.access import Viewer
from headwater.reading.access import Access
from headwater.reading.analysis import Analysis
from headwater.reading.ancestry import Ancestry
from headwater.reading.assets import Assets
from headwater.reading.batching import Rounds
from headwater.reading.column_graph import ColumnGraphs
from headwater.reading.columns import Columns
from headwater.reading.definitions import Definitions
from headwater.reading.diagrams import Diagrams
from headwater.reading.estate import Estate
from headwater.reading.explanations import Explanations
from headwater.reading.extracts import Extracts
from headwater.reading.graph import Graphs
from headwater.reading.health import Health
from headwater.reading.history import History
from headwater.reading.impact import Impacts
from headwater.reading.links import Links
from headwater.reading.markings import Markings
from headwater.reading.objects import Objects
from headwater.reading.ontology import Ontology
from headwater.reading.origins import Origins
from headwater.reading.runs import Runs
from headwater.reading.search import Search
from headwater.reading.subject import Subject
from headwater.reading.versions import Versions
from headwater.settings import Settings
from headwater.store.database import Database
from headwater.store.database import Snapshot as Snapshot

T = TypeVar("T")


def _subject(make: Callable[["Reader"], T]) -> "cached_property[T]":
    return cached_property(make)


class Reader:
    """Reads one snapshot for one viewer, in batches. Close it to free its connection.

    If it is given its snapshot, it tidies up in the background, so that a server can send its answer first.
    """

    assets = _subject(Assets)
    columns = _subject(Columns)
    graphs = _subject(Graphs)
    column_graphs = _subject(ColumnGraphs)
    impacts = _subject(Impacts)
    ancestry = _subject(Ancestry)
    history = _subject(History)
    health = _subject(Health)
    search = _subject(Search)
    estate = _subject(Estate)
    origins = _subject(Origins)
    versions = _subject(Versions)
    runs = _subject(Runs)
    ontology = _subject(Ontology)
    objects = _subject(Objects)
    links = _subject(Links)
    explanations = _subject(Explanations)
    analysis = _subject(Analysis)
    definitions = _subject(Definitions)
    access = _subject(Access)
    markings = _subject(Markings)
    diagrams = _subject(Diagrams)
    extracts = _subject(Extracts)

    def __init__(
        self, database: Database, viewer: Viewer, settings: Settings, snapshot: Snapshot | None = None
    ) -> None:
        self.viewer = viewer
        self.settings = settings
        self.snapshot = snapshot or database.snapshot()
        self.snapshot.most_bytes = settings.working_bytes
        self.database = database
        self._waits_for_end = snapshot is None
        self.rounds = Rounds()

    async def close(self) -> None:
        self.rounds.stop()
        if self._waits_for_end:
            self._forget()
            await self.snapshot.close()
        else:
            self.snapshot.release()
            asyncio.get_running_loop().call_soon(self._forget)

    def _forget(self) -> None:
        """Subjects refer to their Reader, which would leave all that they hold to the garbage collector."""
        for name in [name for name, value in vars(self).items() if isinstance(value, Subject)]:
            delattr(self, name)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: Any) -> None:
        await self.close()
