"""Criteria: a question about objects, checked against their type and the viewer's clearances."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from headwater.model.access.viewers import Viewer
from headwater.model.errors import ForbiddenError, HeadwaterError, NotFoundError, suggest
from headwater.model.finding.filters import ANYTHING, Filter, filter_of, require_order
from headwater.model.finding.orders import Order, SortField
from headwater.model.finding.questions import Question, searched_text, words_of
from headwater.model.finding.sort_keys import EMPTY, Entry, entry_of
from headwater.model.json_values import excerpt
from headwater.model.objects.keys import key_value, object_key
from headwater.model.objects.ontology import ObjectType, Property
from headwater.model.syncs.tables import PropertyType


class Criteria(NamedTuple):
    """Which of a type's objects are wanted, and by what they are sorted."""

    type_id: int
    size: int
    """How many objects the type has."""
    filters: tuple[tuple[Property, Filter], ...]
    """At most one for a property. All must pass."""
    searched: tuple[Property, ...]
    """One of these must contain all the `words`, if there are any."""
    words: tuple[str, ...]
    sorted_by: tuple[Property | None, ...]
    """The property for each field of the order, or None where only another type in the list has it."""

    @property
    def properties(self) -> list[Property]:
        named = (*(prop for prop, _ in self.filters), *self.searched, *self.sorted_by)
        return list(dict.fromkeys(filter(None, named)))

    @property
    def is_indexed(self) -> bool:
        return all(prop.indexed for prop in self.properties)

    def indexed_part(self) -> "Criteria":
        """Criteria that the index can answer, and that all objects meet which meet these. They have no order."""
        filters = tuple((prop, test) for prop, test in self.filters if prop.indexed)
        searched = self.searched if all(prop.indexed for prop in self.searched) else ()
        return self._replace(filters=filters, searched=searched, sorted_by=())

    def alternatives(self) -> list[dict[Property, Filter]]:
        """Sets of filters. An object meets the criteria if it passes all those of one set."""
        filters, search = dict(self.filters), Filter(parts=self.words)
        return [filters | {prop: filters.get(prop, ANYTHING) & search} for prop in self.searched] or [filters]

    def are_met_by(self, entries: Mapping[int, Entry]) -> bool:
        """Whether an object with these entries, by property id, is wanted."""
        return all(test.passes(entries[prop.id]) for prop, test in self.filters) and (
            not self.searched
            or any(Filter(parts=self.words).passes(entries[prop.id]) for prop in self.searched)
        )

    def sort_keys(self, entries: Mapping[int, Entry]) -> tuple[str, ...]:
        return tuple((entries[prop.id] if prop else EMPTY).sort_key for prop in self.sorted_by)


def searched_properties(object_type: ObjectType, viewer: Viewer) -> tuple[Property, ...]:
    """The key, and then the title if there is another one that the viewer is cleared for."""
    return tuple(prop for prop in object_type.naming_properties if viewer.cleared(prop.markings))


def may_contain(prop: Property, words: Sequence[str]) -> bool:
    """Whether a value of the property can contain all the words. An integer has no letters."""
    return prop.data_type is not PropertyType.INTEGER or not "".join(words).strip("-0123456789")


def criteria_for(
    question: Question, object_types: Sequence[ObjectType], viewer: Viewer
) -> tuple[list[Criteria], Order]:
    """Check a question about a list that holds objects of these types.

    A type that lacks a property has no value for it. Types of which no object can be wanted get no criteria.
    """
    if any(asked.read_as for asked in question.parts):
        raise HeadwaterError("`readAs` is for the cells of rows. A property has its type: leave it out.")
    filters: dict[str, Filter] = {}
    for condition in question.where:
        test = filter_of(condition, _property(condition.field, object_types, viewer).data_type)
        filters[condition.field] = filters.get(condition.field, ANYTHING) & test
    fields = []
    for ordering in question.order_by:
        prop = _property(ordering.field, object_types, viewer)
        require_order(prop.name, prop.data_type)
        fields.append(SortField(prop.name, prop.data_type, ordering.descending))
    words = words_of(searched_text(question.search or "", "search"))

    found = []
    for object_type in object_types:
        own = object_type.properties
        if not all(name in own or test.passes(EMPTY) for name, test in filters.items()):
            continue
        tests = {own[name]: test for name, test in filters.items() if name in own}
        if question.keys is not None:
            key = object_type.primary_key
            tests[key] = tests.get(key, ANYTHING) & _key_filter(key, question.keys)
        named = searched_properties(object_type, viewer) if words else ()
        searched = tuple(prop for prop in named if may_contain(prop, words))
        if words and not searched:
            tests[object_type.primary_key] = Filter(among=frozenset())
        sorted_by = tuple(own.get(field.name) for field in fields)
        found.append(
            Criteria(
                object_type.id, object_type.object_count, tuple(tests.items()), searched, words, sorted_by
            )
        )
    return found, Order(tuple(fields))


def _key_filter(prop: Property, keys: Sequence[str]) -> Filter:
    stored = filter(None, (object_key(key, prop.data_type) for key in keys))
    return Filter(
        among=frozenset(entry_of(key_value(key, prop.data_type), prop.data_type).sort_key for key in stored)
    )


def _property(name: str, object_types: Sequence[ObjectType], viewer: Viewer) -> Property:
    """The property of this name, which must be of one type wherever it is, and one that the viewer is cleared for."""
    found = [object_type.properties[name] for object_type in object_types if name in object_type.properties]
    owners = " or ".join(object_type.identity.name for object_type in object_types)
    if not found:
        known = {known for object_type in object_types for known in object_type.properties}
        raise NotFoundError(f"{owners} has no property {excerpt(name)!r}. {suggest(name, known)}")
    if not all(viewer.cleared(prop.markings) for prop in found):
        raise needs_clearance(name)
    if len({prop.data_type for prop in found}) > 1:
        raise HeadwaterError(f"{name!r} has several types in {owners}. Choose one of those with `type`.")
    return found[0]


def needs_clearance(field: str) -> ForbiddenError:
    return ForbiddenError(
        f"Filtering or sorting by {field!r} needs a clearance that you lack. Ask an administrator for it."
    )
