"""What one statement that writes a dataset gives its rows and columns."""

from sqlglot import exp

from headwater.analysis import effects as do
from headwater.analysis.binding.definitions.phrases import before
from headwater.analysis.binding.values import Place, PlaceKind
from headwater.analysis.review.logic.parts import Parts
from headwater.analysis.review.logic.surroundings import Surroundings
from headwater.analysis.review.logic.written import written_by
from headwater.analysis.review.meanings.shapes import Shape, Term, digest
from headwater.analysis.review.sides.lives import CONDITIONS
from headwater.model.lineage.reports import ROW_FLOWS


def add_statement(around: Surroundings, parts: Parts) -> bool:
    """Add a statement to the parts of a dataset. Return whether it is there by its meaning, and not its words."""
    shape = written_by(around, around.writes[0]) if len(around.writes) == 1 else None
    if shape:
        _add(shape, around.writes[0], around, parts)
    for write in () if shape else around.writes:
        _add(_by_words(write, around), write, around, parts)
    if _has_other_effects(around):
        parts.rows.append(
            digest(around.wording(), () if around.writes else around.leaves(around.step.refs()))
        )
    return shape is not None


def _by_words(write: do.Write, around: Surroundings) -> Shape:
    """Return a write by its wording and its lineage, so that any edit counts as one of all that it writes."""
    own = around.wording()
    deciding = [
        *write.rows,
        *(ref for column in write.columns for ref in column.refs if ref.flow in ROW_FLOWS),
    ]
    rows = digest(own, around.leaves(deciding))
    terms = tuple(Term(column.name, digest(own, around.leaves(column.refs))) for column in write.columns)
    return Shape(rows, terms or ((Term(None, rows),) if around.step.outcome.failed else ()))


def _add(shape: Shape, write: do.Write, around: Surroundings, parts: Parts) -> None:
    if write.place is None or (write.place.kind is PlaceKind.VARIABLE and not shape.terms):
        parts.rows.append(shape.whole)
    elif shape.terms and _only_sets_values(write, around):
        terms = tuple(term._replace(meaning=digest(shape.rows, term.meaning)) for term in shape.terms)
        _add_terms(Shape("", terms), write.place, around, parts)
    else:
        parts.rows.append(shape.rows)
        if shape.terms and not around.step.is_past:
            _add_terms(shape, write.place, around, parts)


def _add_terms(shape: Shape, place: Place, around: Surroundings, parts: Parts) -> None:
    step = around.step
    if (
        any(isinstance(effect, do.Define) and effect.place == place for effect in step.outcome.effects)
        and shape.rows
    ):
        parts.query = parts.query or shape
    for term in shape.terms:
        name = term.name and around.life.later_name(term.name, step.writes[place].since)
        if name or not term.name:
            parts.columns[name].append(term._replace(name=name))
            parts.filled.update([name] if name and not step.is_past else [])


def _only_sets_values(write: do.Write, around: Surroundings) -> bool:
    """Whether it is an UPDATE, the formula of a generated column, or that of a new type."""
    step = around.step
    parsed, effects = step.outcome.parsed, step.outcome.effects
    is_update = (
        parsed and isinstance(parsed.tree, exp.Update) and not parsed.tree.find(exp.Insert, exp.Delete)
    )
    is_formula = any(
        isinstance(e, do.Generate) and e.column == write.columns[0].name for e in effects if write.columns
    )
    return bool(is_update or is_formula or (step.verb == "ALTER" and not write.rows))


def _has_other_effects(around: Surroundings) -> bool:
    """Whether it bears on the rows without a write of its own, as TRUNCATE, a call, a trigger or a policy does."""
    step, effects = around.step, around.step.outcome.effects
    if not around.places:
        return not around.writes and bool(
            step.reads or step.outcome.failed or around.life.key.name == CONDITIONS
        )
    if any(isinstance(effect, do.Empty | do.Attach | do.Undrop | do.Follow) for effect in effects):
        return True
    if around.writes or step.body or step.verb not in ("CREATE", "ALTER", "DROP"):
        return bool(step.body and not around.writes)
    # The DDL of tables is read clause by clause. That of policies, publications and the like counts whole.
    return before(step.cursor.part(0, 8), "ON", "FOR", "AS").find("TABLE", "VIEW", "INDEX") is None
