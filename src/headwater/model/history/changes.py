"""An object's history: the differences between its states."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from itertools import pairwise

from headwater.model.history.clearance import Clearance
from headwater.model.history.moments import UPGRADE, Moment, TypePast
from headwater.model.history.timelines import State, Timeline, states
from headwater.model.objects.ontology import ObjectType, Projection, Property
from headwater.model.objects.values import Source, SourceKind, edit_source
from headwater.model.paging import to_ticks
from headwater.model.records import PRESENT
from headwater.model.syncs.tables import Json


class ValueChangeKind(StrEnum):
    CREATED = "CREATED"
    CHANGED = "CHANGED"
    DELETED = "DELETED"
    RESTORED = "RESTORED"
    LINKED = "LINKED"
    UNLINKED = "UNLINKED"


# The order within one moment.
_RANKS = {
    kind: rank
    for rank, kind in enumerate(["CREATED", "RESTORED", "CHANGED", "UNLINKED", "LINKED", "DELETED", None])
}


@dataclass(frozen=True, slots=True)
class ValueChange:
    """One change of an object's existence, of a value or of a link. Without a `kind`, it stands for a gap.

    A gap says that what happened to `property`, or to the whole object, is not known up to this moment.
    """

    kind: ValueChangeKind | None
    moment: Moment
    property: str | None = None
    before: Json = None
    after: Json = None
    source: Source | None = None
    incoming: bool = False
    link_place: tuple[int, int] = (0, 0)
    """The ids of a link's type and of its other end."""
    sources: Mapping[str, Source] | None = None
    """Where each value of a created or restored object comes from."""


def place_of(change: ValueChange) -> tuple[int | str, ...]:
    """A change's sort key, oldest first."""
    moment = change.moment
    name = change.property or ""
    return to_ticks(moment.at), moment.id, _RANKS[change.kind], name, int(change.incoming), *change.link_place


def about_property(change: ValueChange, name: str) -> ValueChange | None:
    """The change as the history of one property shows it, or None if it is about another."""
    if change.property is not None or change.kind is None:
        return change if change.property in (name, None) else None
    values = change.before or change.after
    if name not in values:
        return None
    if change.kind is ValueChangeKind.DELETED:
        return replace(change, property=name, before=values[name])
    source = (change.sources or {}).get(name, change.source)
    return replace(change, property=name, after=values[name], source=source)


def cause_of(moment: Moment, projection: Projection | None) -> Source | None:
    """The source of a change that leaves nothing to cite: the edit, or the version that lacks the row."""
    if moment.commit_id:
        return edit_source(moment.commit_id, moment.at)
    if projection is None or moment.version_id is None:
        return None
    run_id = projection.base.run_id if projection.base.version_id == moment.version_id else None
    key = f"projection:{projection.name}"
    return Source(SourceKind.PROJECTION, key, None, projection, run_id, moment.version_id, as_of=moment.at)


def visible_properties(state: State, object_type: ObjectType, clearance: Clearance) -> list[str]:
    """The properties of a state that the viewer is cleared for, under the rows that `object_type` had applied."""
    decisions = state.explanation.decisions
    return [
        name
        for name, prop in object_type.properties.items()
        if clearance.sees_property(object_type, prop)
        and (
            name not in decisions
            or clearance.sees_entered(prop, (decisions[name].winner, *decisions[name].candidates))
        )
    ]


def value_changes(
    timeline: Timeline, past: TypePast, moments: Mapping[int, Moment], clearance: Clearance
) -> Iterator[ValueChange]:
    """Yield the changes of existence and values, and the gaps."""

    def time_of(moment_id: int) -> datetime:
        return moments[moment_id].at if moment_id in moments else PRESENT

    existed = any(period.held.present and period.since <= timeline.span.start for period in timeline.presence)
    if timeline.span.start < UPGRADE and any(period.since == UPGRADE for period in timeline.presence):
        existed = True
        yield ValueChange(None, moments[UPGRADE])
    yield from _dropped(timeline, past, clearance)
    for (_, before), (moment_id, after) in pairwise(states(timeline, past, time_of)):
        existed = existed or before is not None
        if moment_id != UPGRADE and (before or after):
            yield from _differences(before, after, moments[moment_id], past, clearance, existed)


def _dropped(timeline: Timeline, past: TypePast, clearance: Clearance) -> Iterator[ValueChange]:
    """Yield the gaps that changes of definitions left. A property that stays dropped is no part of the history."""
    for drop in past.dropped:
        if not timeline.span.start < drop.moment.id <= timeline.span.end:
            continue
        existed = any(period.held.present and period.since < drop.moment.id for period in timeline.presence)
        if drop.whole or (
            existed and drop.name and drop.property_id and clearance.sees_today(drop.property_id)
        ):
            yield ValueChange(None, drop.moment, drop.name)


def _differences(
    before: State | None,
    after: State | None,
    moment: Moment,
    past: TypePast,
    clearance: Clearance,
    existed: bool,
) -> Iterator[ValueChange]:
    names: dict[str, Property] = {}
    unknown: set[str] = set()
    for state, moment_id in ((before, moment.id - 1), (after, moment.id)):
        if state and (defined := past.at(moment_id)):
            if not clearance.sees_objects(defined):
                yield ValueChange(None, moment)
                return
            names |= defined.properties
            unknown |= state.unknown | (
                defined.properties.keys() - visible_properties(state, defined, clearance)
            )
    # What the viewer may not see today either is no part of their history, and so leaves no gap in it.
    yield from (ValueChange(None, moment, name) for name in unknown if clearance.sees_today(names[name].id))
    known = [name for name in names if name not in unknown]
    now = past.at(moment.id)

    def cause(lost: Source) -> Source | None:
        return cause_of(moment, now.projection(lost.projection.id) if now and lost.projection else None)

    if before and after:
        keys = before.object_type.primary_key.name, after.object_type.primary_key.name
        for name in known:
            if name not in keys and before.differs(after, name):
                won = after.explanation.decisions.get(name)
                source = won.winner.source if won else cause(before.explanation.decisions[name].winner.source)
                yield ValueChange(
                    ValueChangeKind.CHANGED, moment, name, before.value(name), after.value(name), source
                )
    elif after:
        decisions = after.explanation.decisions
        yield ValueChange(
            ValueChangeKind.RESTORED if existed else ValueChangeKind.CREATED,
            moment,
            after={name: after.value(name) for name in known},
            source=cause_of(moment, None) or after.explanation.existence.source,
            sources={name: decisions[name].winner.source for name in known if name in decisions},
        )
    elif before:
        values = {name: before.value(name) for name in known}
        yield ValueChange(
            ValueChangeKind.DELETED, moment, None, values, None, cause(before.explanation.existence.source)
        )
