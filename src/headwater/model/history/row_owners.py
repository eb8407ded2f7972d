"""Which columns of which datasets hold the keys of an object type, by all definitions that there have been."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from headwater.model.objects.ontology import ObjectType, Projection, ProjectionRole

Columns: TypeAlias = tuple[str, ...]
"""The columns that together hold one key."""


@dataclass(slots=True)
class KeyColumns:
    """Where one dataset's rows hold the keys of one object type."""

    owning: dict[int, list[frozenset[Columns]]] = field(default_factory=dict)
    """By the id of each type that reads the dataset, the columns that say whose a row is, newest definition first.

    The first definition under which a row has any key decides, so a column that was once taken for the key does not
    claim a row that is now another object's.
    """
    holding: set[Columns] = field(default_factory=set)
    """All columns that have held such keys, also as foreign keys."""
    own: bool = False
    """Whether the type takes, or took, its objects' values, points or links from these rows."""


def key_columns(
    type_id: int,
    definitions: Iterable[tuple[ObjectType, bool]],
    dataset_ids: Mapping[int, int],
    with_subjects: Collection[int],
) -> dict[int, KeyColumns]:
    """By dataset id, where the type's keys are.

    `definitions` are those of all types, newest first, each with whether the type then had today's primary key.
    `dataset_ids` resolves aliases. The rows of the datasets `with_subjects` are more than links: they give objects
    values or points. Such a row only refers to the ends of a link that is read from it.
    """
    found: dict[int, KeyColumns] = defaultdict(KeyColumns)
    for defined, same_key in definitions:
        owning = defaultdict(set)
        for projection, columns, is_target in _holders(type_id, defined):
            dataset_id = dataset_ids[projection.dataset_id]
            is_link = projection.role is ProjectionRole.LINK
            owns = dataset_id not in with_subjects if is_link else not is_target
            found[dataset_id].own |= owns and not is_target
            if same_key:
                found[dataset_id].holding.add(columns)
                if owns:
                    owning[dataset_id].add(columns)
        for dataset_id, together in owning.items():
            earlier = found[dataset_id].owning.setdefault(defined.id, [])
            if together not in earlier:
                earlier.append(frozenset(together))
    return dict(found)


def _holders(type_id: int, defined: ObjectType) -> Iterator[tuple[Projection, Columns, bool]]:
    """Yield the columns from which a definition reads the type's keys, each with whether they are a link's target."""
    if defined.id == type_id:
        yield from ((projection, projection.key_columns, False) for projection in defined.projections)
    for link_type in defined.link_types:
        if link_type.target_id == type_id and (projection := defined.projection(link_type.projection_id)):
            yield projection, link_type.columns, True
