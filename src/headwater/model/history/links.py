"""The history of an object's links. `store/objects/links.py` has the same rule for today's links, in SQL."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, TypeAlias

from headwater.model.history.changes import ValueChange, ValueChangeKind, cause_of
from headwater.model.history.clearance import Clearance
from headwater.model.history.erasures import ERASED_END
from headwater.model.history.moments import FOREVER, UPGRADE, Moment, Period, TypePast
from headwater.model.objects.ontology import LinkType, Object, ObjectType
from headwater.model.objects.values import Source, edit_source, row_source

Pair: TypeAlias = tuple[str, str]
"""The keys of a link's source and target."""


class LinkRow(NamedTuple):
    pair: Pair
    version_id: int
    row_index: int
    run_id: int


class LinkEdit(NamedTuple):
    pair: Pair
    commit_id: int
    linked: bool


class Presence(NamedTuple):
    """That an object exists."""

    type_id: int
    key: str
    object_id: int


@dataclass(frozen=True, slots=True)
class LinkTimeline:
    """All that was ever stored about the links of one type at one side of an object, and about their ends."""

    subject: Object
    link_type: LinkType
    incoming: bool
    periods: Sequence[Period[LinkRow | LinkEdit | Presence]]
    other_key: str | None = None
    """If given, it is only about the link to that key."""

    def moment_ids(self, past: TypePast) -> set[int]:
        bounds = {bound for period in self.periods for bound in period[:2]} - {FOREVER}
        return bounds | {since for since, _ in past.definitions}

    def far_end(self, pair: Pair) -> tuple[int, str]:
        """The type id and key of a link's other end."""
        return self.link_type.far_id(self.incoming), pair[not self.incoming]

    def erased(self) -> list[tuple[int, int]]:
        """The first and last moments of the subject's links to objects that have since been erased."""
        near = int(self.incoming)
        return [
            (since, until)
            for since, until, held in self.periods
            if self.other_key is None
            and not isinstance(held, Presence)
            and held.pair[near] == self.subject.key
            and held.pair[1 - near].startswith(ERASED_END)
        ]


class PastLink(NamedTuple):
    """A link that an object had, by its other end."""

    link_type: LinkType
    type_id: int
    key: str
    object_id: int


class _Links:
    """What holds at one moment of a timeline."""

    def __init__(self, timeline: LinkTimeline) -> None:
        self._timeline = timeline
        self._near = int(timeline.incoming)
        self.pairs: set[Pair] = set()
        self.rows: dict[Pair, list[LinkRow]] = defaultdict(list)
        self._edits: dict[Pair, LinkEdit] = {}
        self._edited: Counter[tuple[int, str]] = Counter()
        self._present: set[tuple[int, str]] = set()
        self.object_ids: dict[tuple[int, str], int] = {}

    def change(self, held: LinkRow | LinkEdit | Presence, begins: bool) -> Iterable[Pair] | None:
        """Let a record begin or end. Returns the pairs that this may change, or None for all."""
        own = self._timeline.subject
        if isinstance(held, Presence):
            self.object_ids[held[:2]] = held.object_id
            (self._present.add if begins else self._present.discard)(held[:2])
            return (
                None
                if held.object_id == own.id
                else [(held.key, own.key) if self._near else (own.key, held.key)]
            )
        if held.pair[self._near] == own.key:
            self.pairs.add(held.pair)
        if isinstance(held, LinkRow):
            (self.rows[held.pair].append if begins else self.rows[held.pair].remove)(held)
            return [held.pair]
        if begins:
            self._edits[held.pair] = held
        else:
            del self._edits[held.pair]
        self._edited.update(dict.fromkeys(enumerate(held.pair), 1 if begins else -1))
        return None

    def maker(self, pair: Pair, link_type: LinkType) -> LinkRow | LinkEdit | None:
        """The edit or row that makes a link exist, or None if it does not."""
        if not {(link_type.source_id, pair[0]), (link_type.target_id, pair[1])} <= self._present:
            return None
        if edit := self._edits.get(pair):
            return edit if edit.linked else None
        cardinality = link_type.cardinality
        if (cardinality.one_target and self._edited[0, pair[0]]) or (
            cardinality.one_source and self._edited[1, pair[1]]
        ):
            return None
        return min(self.rows[pair], default=None)


def link_changes(
    timeline: LinkTimeline, pasts: Mapping[int, TypePast], moments: Mapping[int, Moment], clearance: Clearance
) -> Iterator[ValueChange]:
    """Yield the links that came and went, and the gaps. `pasts` has those of both ends, by type id."""
    past = pasts[timeline.link_type.source_id]
    yield from _dropped(timeline, past)
    events: dict[int, list[tuple[bool, Any]]] = defaultdict(list)
    for period in timeline.periods:
        events[period.until].append((False, period.held))
    for period in timeline.periods:
        events[period.since].append((True, period.held))
    redefinitions = {since for since, _ in past.definitions}
    links, shown, erased = _Links(timeline), set[Pair](), timeline.erased()
    for moment in sorted(moments[moment_id] for moment_id in timeline.moment_ids(past)):
        changed = [links.change(held, begins) for begins, held in events[moment.id]]
        source_type = past.at(moment.id)
        if source_type is None or (link_type := _link_type_in(source_type, timeline)) is None:
            continue
        if any(first <= moment.id <= last for first, last in erased):
            yield ValueChange(None, moment, link_type.name)
        lost_rows = {
            held.pair
            for _, held in events[moment.id]
            if isinstance(held, LinkRow) and not links.rows[held.pair]
        }
        everything = moment.id in redefinitions or None in changed
        for pair in links.pairs if everything else {pair for pairs in changed for pair in pairs or ()}:
            maker = links.maker(pair, link_type)
            if (maker is not None) == (pair in shown):
                continue
            shown.symmetric_difference_update([pair])
            if moment.id == UPGRADE:
                continue
            if _hidden(timeline, pasts, moment, clearance):
                yield ValueChange(None, moment, link_type.name)
                continue
            far = timeline.far_end(pair)
            yield ValueChange(
                ValueChangeKind.LINKED if maker else ValueChangeKind.UNLINKED,
                moment,
                link_type.name,
                None if maker else far[1],
                far[1] if maker else None,
                _source(maker, pair in lost_rows, moment, source_type, link_type),
                timeline.incoming,
                (link_type.id, links.object_ids[far]),
            )


def links_at(
    timeline: LinkTimeline,
    pasts: Mapping[int, TypePast],
    moments: Mapping[int, Moment],
    clearance: Clearance,
    at: datetime,
    last_ids: Mapping[int, int],
) -> list[PastLink] | None:
    """The links that held at a time, or None if some may be lost. `last_ids` has each end type's last moment then."""

    def held_then(since: int, until: int) -> bool:
        return moments[since].at <= at and (until == FOREVER or at < moments[until].at)

    today = timeline.link_type
    source_type, target_type = (pasts[end].at(last_ids[end]) for end in (today.source_id, today.target_id))
    if any(at < gap.moment.at for gap in _dropped(timeline, pasts[today.source_id])):
        return None
    if source_type is None or (link_type := _link_type_in(source_type, timeline)) is None:
        return []
    if not _cleared(link_type, source_type, target_type, clearance):
        return []
    if any(held_then(*period) for period in timeline.erased()):
        return None
    links = _Links(timeline)
    for since, until, held in timeline.periods:
        if held_then(since, until):
            links.change(held, True)
    ends = (timeline.far_end(pair) for pair in links.pairs if links.maker(pair, link_type))
    return [PastLink(today, *end, links.object_ids[end]) for end in ends]


def _dropped(timeline: LinkTimeline, past: TypePast) -> Iterator[ValueChange]:
    """Yield a gap where the subject lost the past of these links, or of an earlier link type of this name."""
    name = timeline.link_type.name
    for drop in past.dropped:
        if (drop.whole or (drop.link_type_id and drop.name == name)) and any(
            isinstance(held, Presence) and held.object_id == timeline.subject.id and since < drop.moment.id
            for since, _, held in timeline.periods
        ):
            yield ValueChange(None, drop.moment, name)


def _link_type_in(source_type: ObjectType, timeline: LinkTimeline) -> LinkType | None:
    return next((found for found in source_type.link_types if found.id == timeline.link_type.id), None)


def _hidden(
    timeline: LinkTimeline, pasts: Mapping[int, TypePast], moment: Moment, clearance: Clearance
) -> bool:
    if clearance.viewer.admin:
        return False
    for moment_id in (moment.id - 1, moment.id):
        source_type = pasts[timeline.link_type.source_id].at(moment_id)
        if source_type and (link_type := _link_type_in(source_type, timeline)):
            target_type = pasts[link_type.target_id].at(moment_id)
            if not _cleared(link_type, source_type, target_type, clearance):
                return True
    return False


def _cleared(
    link_type: LinkType, source_type: ObjectType, target_type: ObjectType | None, clearance: Clearance
) -> bool:
    ends = filter(None, (source_type, target_type))
    return all(map(clearance.sees_objects, ends)) and clearance.sees_links(source_type, link_type)


def _source(
    maker: LinkRow | LinkEdit | None,
    lost_row: bool,
    moment: Moment,
    source_type: ObjectType,
    link_type: LinkType,
) -> Source | None:
    projection = source_type.projection(link_type.projection_id)
    if isinstance(maker, LinkEdit):
        return edit_source(maker.commit_id, moment.at)
    if maker and projection:
        return row_source(projection, maker.run_id, maker.version_id, maker.row_index, moment.at)
    # A link whose row is still there went with one of its ends, and this projection had no part in that.
    return cause_of(moment, projection if lost_row else None)
