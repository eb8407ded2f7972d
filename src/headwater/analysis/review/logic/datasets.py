"""The logic of one dataset on one side."""

from headwater.analysis.effects import Columns, Reshape
from headwater.analysis.review.logic.declared import add_declared
from headwater.analysis.review.logic.faults import note_faults, note_reads
from headwater.analysis.review.logic.parts import Finding, Inputs, Logic, Parts
from headwater.analysis.review.logic.statements import add_statement
from headwater.analysis.review.logic.surroundings import Surroundings
from headwater.analysis.review.logic.tables import add_definition
from headwater.analysis.review.meanings.shapes import Shape, Term, digest, with_name
from headwater.analysis.review.sides.lives import Life
from headwater.model.catalog.data_types import family_of
from headwater.model.catalog.names import AssetName


def stored_shape(key: AssetName, columns: Columns, is_view: bool = False) -> Shape:
    """Return the shape of a dataset that stands only for itself."""
    gap = Term(None, digest(key.kind, key.namespace, key.name), may_be_keyed=not is_view)
    if columns is None:
        return Shape(gap.meaning, (gap,))
    return Shape(gap.meaning, tuple(gap.pick(column.name, family_of(column.data_type)) for column in columns))


def logic_of(life: Life, columns: Columns, inputs: Inputs) -> Logic:
    """Work out how a dataset is made. `columns` are those that it has in the end, if they are known."""
    logic, parts = Logic(), Parts()
    for step in life.steps:
        if step.body and step is step.body.steps[0] and step.body.routine is life:
            parts.rows.append(step.body.wording)
        around = Surroundings(step, life, inputs, logic)
        note_reads(around)
        note_faults(around, add_statement(around, parts))
        add_definition(step, life, logic, parts)
    for unit in life.units:
        add_declared(unit, life, inputs, logic, parts)
    logic.findings += (Finding(step.unit, flaw._replace(is_certain=True)) for step, flaw in life.flaws)
    is_only_query = parts.query and len(parts.rows) == 1 and not life.renamed
    if (
        parts.query
        and is_only_query
        and sum(map(len, parts.columns.values())) == len(parts.query.terms)
        and not _is_altered(life)
    ):
        logic.shape, logic.is_one_query = parts.query, True
    else:
        logic.shape = _combined(life, columns, parts, logic)
    added = [
        c
        for unit in life.units[:1]
        for c in unit.definition.added_columns
        if not with_name(c.name, logic.shape.terms)
    ]
    keys = [
        term.meaning
        for unit in life.units
        for name in unit.definition.key_columns
        for term in logic.shape.find(name)
    ]
    rows = digest(logic.shape.rows, keys) if keys else logic.shape.rows
    logic.shape = Shape(rows, (*logic.shape.terms, *(Term(c.name, digest("added", c.name)) for c in added)))
    return logic


def _is_altered(life: Life) -> bool:
    return any(step.outcome.typed for step in life.steps)


def _combined(life: Life, columns: Columns, parts: Parts, logic: Logic) -> Shape:
    """Return the shape of a table that has rows of its own, or several writers."""
    stored = stored_shape(life.key, None)
    [gap] = stored.terms
    stamps = {name: stamp for unit in life.units for name, stamp in unit.definition.column_stamps.items()}
    types = {column.name: column.data_type for column in columns or ()}
    lacks = set()
    if columns is None:
        types |= {term.name: None for term in (parts.query.terms if parts.query else ()) if term.name}
        types |= {name: None for _, name in life.renamed if name and life.later_name(name, len(life.renamed))}
        for step in life.steps:
            for place, column in step.outcome.typed:
                use = step.writes.get(place)
                by_it = sum(
                    len(e.renamed)
                    for e in step.outcome.effects
                    if isinstance(e, Reshape) and e.place == place
                )
                if name := life.later_name(column.name, (use.since if use else 0) + by_it):
                    types[name] = column.data_type
                    lacks.update([] if "ADD" in step.keys else [name.casefold()])
        # A column that is only written is one of those that are not known.
        written = [name for name in parts.columns if name and name not in types]
        types |= dict.fromkeys(written)
        gone = {
            old
            for index, (old, _) in enumerate(life.renamed)
            if old not in [new for _, new in life.renamed[index:]]
        }
        types = {name: kind for name, kind in types.items() if name not in gone or kind}
        lacks |= {name.casefold() for name in (*gone, *written)}
    writers = {name and name.casefold(): terms for name, terms in parts.columns.items()}
    terms = []
    for name, data_type in types.items():
        written_by = writers.get(name.casefold(), [])
        is_filled = name in parts.filled and life.creator and not life.creator.is_migration
        own = gap.pick(stamps.get(name) or life.first_name(name))
        meanings = [term.meaning for term in (*written_by, *writers.get(None, ()))]
        meaning = digest(None if is_filled else own.meaning, meanings) if meanings else own.meaning
        family = family_of(data_type) or (written_by[0].family if written_by and parts.query else None)
        terms.append(own._replace(name=name, meaning=meaning, family=family))
    typed = {column.name for step in life.steps for _, column in step.outcome.typed}
    logic.types = {name: kind for name, kind in types.items() if not parts.query or name in typed}
    if columns is None or (None in writers and not terms):
        meanings = [term.whole for term in writers.get(None, ())]
        meaning = digest(gap.meaning, meanings) if meanings else gap.meaning
        terms.insert(0, gap._replace(meaning=meaning, lacks=frozenset(lacks)))
    rows = [*parts.rows, life.generation] if life.generation else parts.rows
    return Shape(digest(stored.rows, rows) if rows else stored.rows, tuple(terms))
