"""What a definition says of its target without SQL: stored lineage, stamps and doubts."""

from headwater.analysis.review.logic.parts import REST, Blind, Finding, Inputs, Logic, LostField, Parts, Read
from headwater.analysis.review.logic.triggers import own_bodies, spared_by
from headwater.analysis.review.meanings.shapes import Flaw, digest
from headwater.analysis.review.meanings.types import may_fail
from headwater.analysis.review.sides.lives import Life
from headwater.analysis.review.sides.units import Unit
from headwater.model.catalog.names import AssetKind, AssetName, last_word
from headwater.model.lineage.reports import ROW_FLOWS, Capture, Derivation

_NO_COLUMNS = "It is not known which columns it reads. Add its column lineage."
_PINNED = (
    "PostgreSQL refuses to retype {}.{} while this view uses it. Drop the view first, and create it again."
)


def add_declared(unit: Unit, life: Life, inputs: Inputs, logic: Logic, parts: Parts) -> None:
    definition = unit.definition
    if definition.rows_stamp:
        parts.rows.append(definition.rows_stamp)
    for derivation in definition.derivations:
        _add_derivation(derivation, unit, life, inputs, logic, parts)
    for mention in (mention for derivation in definition.derivations for mention in derivation.references):
        table, column = mention.dataset, mention.column
        if definition.pins_types and column and inputs.is_retyped(inputs.named(table), column):
            logic.findings.append(Finding(unit, Flaw(_PINNED.format(table.name, column), None, name=column)))
    if definition.doubt:
        read = {last_word(name.name) for derivation in definition.derivations for name in derivation.inputs}
        finding = Finding(unit, Flaw(definition.doubt, None, False))
        logic.blinds.append(Blind(finding, read | unit.words, None, not unit.is_shared))


def _add_derivation(
    derivation: Derivation, unit: Unit, life: Life, inputs: Inputs, logic: Logic, parts: Parts
) -> None:
    bodies = own_bodies(life)

    def check(source: Life, column: str | None) -> None:
        if loss := inputs.loss(source, column):
            flaw = Flaw(loss, None, name=column or source.name.name, spares=spared_by(source, bodies, inputs))
            logic.findings.append(Finding(unit, flaw))
        # Lineage does not say what is done with a column, so no use of a new type can be checked.
        for term in inputs.shape(source).find(column) if column else ():
            if column and term.old_family and not term.may_keep_family and unit.is_shared:
                logic.findings.append(Finding(unit, Flaw(may_fail(column, term), None, False, column)))

    def read(name: AssetName, column: str | None, into: str | None) -> str:
        source = inputs.named(name)
        logic.reads.append(Read(source.key, column, into, unit, None, spared_by(source, bodies, inputs)))
        check(source, column)
        shape = inputs.shape(source)
        return digest([term.meaning for term in shape.find(column)]) if column else shape.rows

    sources = sorted({*derivation.inputs, *(flow.source for flow in derivation.columns)})
    rows = [read(name, None, None) for name in sources]
    # A dashboard or a model has no rows that a value could decide.
    has_rows = life.name.kind in (AssetKind.DATASET, AssetKind.OBJECT_TYPE)
    for flow in derivation.columns:
        if derivation.capture is Capture.SEMANTIC_MODEL and (field := flow.target_column):
            source = inputs.named(flow.source)
            if loss := inputs.loss(source, flow.source_column):
                logic.reads.append(Read(source.key, flow.source_column, field, unit))
                logic.lost[field] = LostField(loss, source.key, flow.expression is not None)
                continue
        decides_rows = flow.target_column is None and (has_rows or bool(flow.flows & ROW_FLOWS))
        into = None if decides_rows else flow.target_column or REST
        meaning = digest(read(flow.source, flow.source_column, into), flow.expression)
        if decides_rows:
            rows.append(meaning)
        else:
            parts.add(flow.target_column, meaning)
    parts.rows += [digest(sorted(rows))] if rows else []
    for mention in derivation.references:
        source = inputs.named(mention.dataset)
        # A column goes with its table. A foreign key follows a table that is only renamed.
        follows = life.name.kind is AssetKind.DATASET and inputs.is_renamed(source)
        is_gone = not follows and inputs.loss(source, None)
        check(source, None if is_gone else mention.column)
    if not derivation.columns_known:
        finding = Finding(unit, Flaw(_NO_COLUMNS, None, False))
        logic.blinds.append(
            Blind(finding, {last_word(name.name) for name in sources}, misses_only_columns=True)
        )
    for spot in derivation.blind_spots:
        for mention in spot.mentions:
            columns = mention.column and {mention.column.casefold()}
            finding = Finding(unit, Flaw(spot.message, None, False))
            logic.blinds.append(Blind(finding, {last_word(mention.dataset.name)}, columns or None))
