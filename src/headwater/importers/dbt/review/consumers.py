"""Definitions of the nodes that only read: exposures, tests, analyses, functions and the semantic layer."""

import re
from collections.abc import Iterable, Iterator, Sequence

from headwater.importers.dbt.column_names import MAX_COLUMN_NAME, names_in, texts_in
from headwater.importers.dbt.namings import Entry, mapping, mappings, of_fixture
from headwater.importers.dbt.project import Node, NodeKind
from headwater.importers.dbt.review.influences import Jinja
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import BlindSpot, Capture, Derivation, Mention
from headwater.model.review.definitions import Definition

_KINDS = {NodeKind.DASHBOARD: AssetKind.DASHBOARD, NodeKind.ML_MODEL: AssetKind.ML_MODEL}
_OF_OTHER = re.compile(r"to_|compare_|other_|field")
_UNPLACED = "It has several inputs and no compiled SQL. Run `dbt compile`, or check it by hand."
_UNKNOWN = "Headwater does not know this kind of dbt node. Check it by hand."


def subject_of(key: str, side: Jinja) -> AssetName:
    """Return the asset that a node is, with the name that an import gives it."""
    node = side.project.nodes[key]
    kind = _KINDS.get(node.kind, AssetKind.PIPELINE)
    return side.relations.names.get(key) or AssetName(kind, side.relations.namespace, node.name)


def inputs_of(key: str, side: Jinja) -> tuple[AssetName, ...]:
    """Return the datasets that a node depends on, seen through the nodes that are none."""
    nodes, names = side.project.nodes, side.relations.names
    waiting, seen = [key], {key}
    while waiting:
        fresh = [parent for parent in nodes[waiting.pop()].parents if parent in nodes and parent not in seen]
        seen.update(fresh)
        waiting += (parent for parent in fresh if parent not in names)
    return tuple(sorted({names[parent] for parent in seen - {key} if parent in names}))


def mentions(datasets: Iterable[AssetName], texts: Iterable[str]) -> tuple[Mention, ...]:
    """Return a mention, in each dataset, of each word of the texts that could be a column."""
    names = sorted(name for name in names_in(texts) if not name[0].isdigit() and len(name) <= MAX_COLUMN_NAME)
    return tuple(Mention(dataset, name) for dataset in datasets for name in names)


def naming(target: AssetName, named: tuple[Mention, ...], spots: tuple[BlindSpot, ...] = ()) -> Derivation:
    """Return a derivation that only names columns."""
    return Derivation(Capture.DBT, "", target, (), columns_known=True, references=named, blind_spots=spots)


def declared(key: str, side: Jinja, doubt: str | None = None) -> Definition:
    """Return a node as one that may read any column of its inputs."""
    node, target = side.project.nodes[key], subject_of(key, side)
    derivation = Derivation(Capture.DBT, "", target, inputs_of(key, side))
    return Definition(key, target=target, derivations=(derivation,), doubt=doubt, file=node.file)


def consumer(key: str, side: Jinja) -> Definition:
    """Return the definition of a node that builds nothing and has no SQL to bind."""
    node, target = side.project.nodes[key], subject_of(key, side)
    if node.kind in _KINDS:
        return declared(key, side)
    if node.kind is NodeKind.UNKNOWN:
        return declared(key, side, _UNKNOWN)
    inputs = inputs_of(key, side)
    texts = [*node.namings, "" if node.kind is NodeKind.TEST else node.sql or node.raw_sql]
    named, possible = tuple(pointed_to(key, side)), mentions(inputs, texts)
    if key.startswith("unit_test."):
        named, possible = tuple(_of_unit_test(key, node, side)), ()
    elif arguments := mapping(mapping(node.entry.get("test_metadata")).get("kwargs")):
        named, possible = (*named, *_of_arguments(key, arguments, inputs, side)), ()
    elif key.startswith(("metric.", "saved_query.")):
        # These name the parts of semantic models, which are checked themselves.
        possible = ()
    elif len(inputs) == 1:
        named, possible = named + possible, ()
    derivation = naming(target, named, (BlindSpot(_UNPLACED, possible),) if possible else ())
    file = node.file or str(node.entry.get("original_file_path") or "") or None
    return Definition(key, target=target, derivations=(derivation,), is_check=True, file=file)


def pointed_to(key: str, side: Jinja) -> Iterator[Mention]:
    """Yield the columns that a generic test is on, or that a relation's foreign keys point to."""
    for table, columns in side.project.nodes[key].pointers:
        for dataset in side.relations.datasets_in(side.renderer.render(table, key).outputs):
            for column in columns:
                name = column.strip().strip('"`')
                yield from [Mention(dataset, name)] if name.isidentifier() else mentions([dataset], [name])


def _of_arguments(key: str, arguments: Entry, inputs: Sequence[AssetName], side: Jinja) -> Iterator[Mention]:
    """Yield the columns in a generic test's arguments. Those in `to_condition` and the like are the other table's."""
    node = side.project.nodes[key]
    tested = side.relations.names.get(str(node.entry.get("attached_node")))
    others = [name for name in inputs if name != tested] or inputs
    for text in node.namings:
        is_other = any(_OF_OTHER.match(name) and text in texts_in(value) for name, value in arguments.items())
        yield from mentions([tested] if tested and not is_other else others, [text])


def _of_unit_test(key: str, node: Node, side: Jinja) -> Iterator[Mention]:
    """Yield the columns of a unit test's rows, each in the dataset that the rows stand for."""
    tested = [side.relations.names[parent] for parent in node.parents[:1] if parent in side.relations.names]
    yield from mentions(tested, of_fixture(mapping(node.entry.get("expect"))))
    for fixture in mappings(node.entry.get("given")):
        table = str(fixture.get("input"))
        given = side.relations.datasets_in(side.renderer.render(f"{{{{ {table} }}}}", key).outputs)
        # Rows that are written as SQL replace the input, whatever columns that has.
        if fixture.get("format") != "sql":
            yield from mentions(tested if table == "this" else given, of_fixture(fixture))
