"""The history of objects, their values and their links."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from headwater.model.errors import NotFoundError, suggest
from headwater.model.history.changes import (
    ValueChange,
    ValueChangeKind,
    about_property,
    place_of,
    value_changes,
)
from headwater.model.history.links import link_changes
from headwater.model.history.moments import BEGINNING, Moment, Span
from headwater.model.objects.ontology import Link, LinkType, Object, ObjectType
from headwater.model.objects.values import Decision
from headwater.model.paging import Count, Page, Window, from_ticks
from headwater.model.records import PRESENT
from headwater.reading.batching import batched
from headwater.reading.history.clearances import clearance_for
from headwater.reading.history.link_timelines import link_pasts
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.store.history import moments, timelines

# How many past rows, edits or points of one kind are read at first. The whole past is read if those are too few.
_RECENT = 250
_PLACE = int, int, int, str, int, int, int


@dataclass(slots=True)
class History(Listing[ValueChange]):
    known_since: Callable[[], Awaitable[datetime | None]]
    """Gives the time up to which changes may be missing, or None if none are."""
    complete: Callable[[], Awaitable[bool]]


class _Question(NamedTuple):
    """Which of an object's changes are asked for."""

    subject: Object
    values: bool
    telemetry: bool
    links: tuple[tuple[LinkType, bool], ...]
    """The link types, each with whether the object is their target."""
    property: str | None = None
    moment: Moment | None = None


class _Found(NamedTuple):
    changes: list[ValueChange]
    start: Moment | None = None
    """The moment up to which nothing was read, if the whole past was not."""


class Changes(LoaderGroup):
    async def listed(
        self,
        subject: Object,
        name: str | None,
        incoming: bool,
        first: int,
        after: str | None,
        moment: Moment | None = None,
    ) -> History:
        """List an object's changes, newest first: all, or those of one property or link, or those of one moment."""
        window = self.window(first, after, *_PLACE)
        question = self._question(
            await self.reader.ontology.of(subject.type_id), subject, name, incoming, moment
        )

        async def count() -> Count:
            return Count(sum(change.kind is not None for change in (await self._read(question)).changes))

        async def known_since() -> datetime | None:
            gaps = (change for change in (await self._read(question)).changes if change.kind is None)
            return next((gap.moment.at for gap in gaps), None)

        async def complete() -> bool:
            return not self.viewer.shared and await known_since() is None

        return History(window, lambda: self._page(question, window), count, place_of, known_since, complete)

    async def last(self, decision: Decision) -> ValueChange | None:
        """The change that made a value or a link what it is, or None where that is not known."""
        subject, until = decision.subject, decision.winner.source.as_of
        if isinstance(subject, Link):
            found = await self._links((subject.source, subject.link_type, subject.target.key), False)
            # Edits of the source's other links are read too, since they can rule this one out.
            own = (
                change for change in found if change.kind is None or change.link_place[1] == subject.target.id
            )
            last = max(own, key=place_of, default=None)
            return last if last and last.kind is ValueChangeKind.LINKED else None
        assert subject is not None, "`explain` gives every decision its object"
        prop = (await self.reader.ontology.of(subject.type_id)).properties.get(decision.name)
        question = _Question(subject, True, bool(prop and prop.telemetry), (), decision.name)
        recent = await self._read(question, until, _RECENT)
        changes = (
            recent.changes
            if recent.changes or not recent.start
            else (await self._read(question, until)).changes
        )
        return changes[0] if changes and changes[0].kind else None

    def _question(
        self,
        object_type: ObjectType,
        subject: Object,
        name: str | None,
        incoming: bool,
        moment: Moment | None,
    ) -> _Question:
        sides = [
            (link_type, False)
            for link_type in object_type.link_types
            if link_type.source_id == subject.type_id
        ]
        if incoming:
            sides += [(found, True) for found in object_type.link_types if found.target_id == subject.type_id]
        known = {*object_type.properties, *(link_type.name for link_type, _ in sides)}
        if name is not None and name not in known:
            raise NotFoundError(
                f"{object_type.identity.name} has no property or link {name!r}. {suggest(name, known)}"
            )
        links = tuple(
            side for side in sides if name in (None, side[0].name) and self.viewer.cleared(side[0].markings)
        )
        asked = [
            prop
            for prop in object_type.properties.values()
            if name in (None, prop.name) and self.viewer.cleared(prop.markings) and not self.viewer.shared
        ]
        return _Question(subject, bool(asked), any(prop.telemetry for prop in asked), links, name, moment)

    async def _page(self, question: _Question, window: Window) -> Page[ValueChange]:
        until = from_ticks(window.after[0]) if window.after else PRESENT
        for depth in (max(_RECENT, 2 * window.first), None):
            changes, start = await self._read(question, until, depth)
            listed = [
                change
                for change in changes
                if change.kind and (not window.after or place_of(change) < window.after)
            ]
            if start is None or len(listed) > window.first:
                break
        return Page(listed, window)

    async def _read(self, question: _Question, until: datetime = PRESENT, depth: int | None = None) -> _Found:
        """The changes and gaps that answer a question, newest first. Those of values end at `until`."""
        subject, name, moment = question.subject, question.property, question.moment
        loads = [self._links((subject, link_type, None), incoming) for link_type, incoming in question.links]
        # Without values, the load still tells whether the object is older than its history.
        found = await self._values((subject, moment or until), question.telemetry, depth)
        changes: Iterable[ValueChange | None] = found.changes
        if not question.values:
            changes = (gap for gap in found.changes if question.links and gap.kind is gap.property is None)
        elif name is not None:
            changes = (about_property(change, name) for change in found.changes)
        listed = [change for change in changes if change]
        for load in loads:
            listed += (
                change
                for change in await load
                if moment in (None, change.moment) and (found.start is None or change.moment > found.start)
            )
        return _Found(sorted(listed, key=place_of, reverse=True), found.start)

    @batched
    async def _values(
        self, keys: list[tuple[Object, datetime | Moment]], telemetry: bool, depth: int | None
    ) -> Sequence[_Found]:
        """Load the changes of each object's existence and values: up to a time, or at one moment."""
        times = [(subject.type_id, end.at if isinstance(end, Moment) else end) for subject, end in keys]
        spans = [
            Span(subject.type_id, end.id - 1, end.id)
            if isinstance(end, Moment)
            else Span(subject.type_id, BEGINNING, last)
            for (subject, end), last in zip(keys, await moments.last_ids(self.sql, times), strict=True)
        ]
        pasts = await moments.type_pasts(self.sql, spans)
        asked = [(span, subject.key) for span, (subject, _) in zip(spans, keys, strict=True)]
        found = await timelines.of_objects(self.sql, asked, pasts, telemetry=telemetry, depth=depth)
        ids = {
            moment_id for timeline in found for moment_id in timeline.moment_ids(pasts[timeline.span.type_id])
        }
        known = await moments.by_ids(self.sql, ids)
        clearance = await clearance_for(self.sql, self.viewer, pasts)
        return [
            _Found(
                list(value_changes(timeline, pasts[span.type_id], known, clearance)),
                known[timeline.span.start] if timeline.span.start > span.start else None,
            )
            for span, timeline in zip(spans, found, strict=True)
        ]

    @batched
    async def _links(
        self, keys: list[tuple[Object, LinkType, str | None]], incoming: bool
    ) -> Sequence[list[ValueChange]]:
        """Load all changes of an object's links of one type. With a key, only those of the link to that object."""
        found, pasts, known, clearance = await link_pasts(self.sql, self.viewer, keys, incoming)
        return [list(link_changes(timeline, pasts, known, clearance)) for timeline in found]
