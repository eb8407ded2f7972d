"""What one statement that writes a dataset gives its rows and columns."""

from collections import defaultdict
from collections.abc import Iterable

from sqlglot import exp

from headwater.analysis import effects as do
from headwater.analysis.binding.names import Bound, Callee
from headwater.analysis.binding.values import ALL, ANY, Offsets, Place, PlaceKind, Ref
from headwater.analysis.review.logic.parts import REST, Blind, Finding, Inputs, Logic, Parts, Read
from headwater.analysis.review.meanings import types
from headwater.analysis.review.meanings.joins import renamed
from headwater.analysis.review.meanings.leaves import leaves
from headwater.analysis.review.meanings.queries import shape_of, with_ctes
from headwater.analysis.review.meanings.scopes import Context, Scope
from headwater.analysis.review.meanings.shapes import Flaw, Shape, Term, Unsupported, digest
from headwater.analysis.review.sides.lives import CONDITIONS, Life, Step
from headwater.analysis.review.sides.statement_kinds import why_unfollowed
from headwater.analysis.review.sides.wording import wording
from headwater.analysis.routines.bodies import called_words
from headwater.analysis.tokens import Cursor
from headwater.model.catalog.data_types import Family, family_of
from headwater.model.catalog.names import AssetKind, AssetName, last_word, words
from headwater.model.lineage.reports import ROW_FLOWS

# Words around a definition's query that bear on what it gives.
_BESIDE_QUERY = {
    "POLICY",
    "MASK",
    "FILTER",
    "EXPECT",
    "ENGINE",
    "TTL",
    "NO",
    "RECURSIVE",
    "COLLATE",
    "DEFAULT",
}


class Statement:
    """One step, as a writer of one life."""

    def __init__(self, step: Step, life: Life, inputs: Inputs, logic: Logic, parts: Parts) -> None:
        self._step, self._life, self._inputs, self._logic, self._parts = step, life, inputs, logic, parts
        self._places = [place for place, use in step.writes.items() if use.life is life]
        self._asked: set[Place] = set()

    def add(self) -> None:
        step, effects = self._step, self._step.outcome.effects
        places: list[Place | None] = [*self._places] or [None]
        writes = [effect for effect in effects if isinstance(effect, do.Write) and effect.place in places]
        self._note_reads(writes)
        is_followed = len(writes) == 1 and self._add_query(writes[0])
        if not is_followed:
            for write in writes:
                self._add_words(write)
        if self._has_other_effects(writes):
            self._parts.rows.append(
                digest(
                    step.wording,
                    self._surroundings(),
                    self._routines(),
                    self._leaves(step.refs()) if not writes else (),
                )
            )
        self._note_faults(is_followed)

    def _has_other_effects(self, writes: list[do.Write]) -> bool:
        """Whether it changes the rows without a write of its own, as TRUNCATE, a call, a trigger or a policy does."""
        step = self._step
        for effect in step.outcome.effects:
            if isinstance(effect, do.Empty | do.Attach | do.Undrop | do.Follow) and self._places:
                return True
            if isinstance(effect, do.Refer | do.Unrefer) and {"POLICY", "RULE", "TRIGGER"} & set(
                step.keys[:5]
            ):
                return True
        if self._places:
            return bool(step.body and not writes)
        return not writes and bool(step.reads or step.outcome.failed or self._life.key.name == CONDITIONS)

    def _flaw(self, flaw: Flaw) -> Finding:
        return Finding(self._step.unit, flaw._replace(at=flaw.at or self._step.piece.at))

    def _table(self, place: Place) -> Shape:
        """Return a table as this statement knew it, which may be before some of its columns were renamed."""
        step = self._step
        self._asked.add(place)
        life, since = step.reads.get(place) or step.writes.get(place) or (None, 0)
        if life is None:
            return Shape(digest(place), (Term(None, digest(place)),))
        shape = self._inputs.shape(life)
        if not (life.renamed[since:] or step.is_stored_parsed):
            return shape
        known = (answer for _, answer in step.outcome.answers if isinstance(answer, Bound))
        columns = next((bound.columns for bound in known if bound.place == place), None)
        names = [column.name for column in columns] if columns else [old for old, _ in life.renamed[since:]]
        found = ((name, shape.find(life.later_name(name, since) or "")) for name in names)
        terms = [
            (later[0] if later else Term(name, digest(shape.rows, name))).named(name) for name, later in found
        ]
        return Shape(shape.rows, (*terms, *(() if columns else shape.terms)))

    def _leaves(self, refs: Iterable[Ref]) -> list[str]:
        return [] if self._step.is_past else leaves(refs, self._table)

    def _routine(self, word: str) -> str | None:
        own = self._step.body and self._step.body.routine
        lives = [life for life in self._inputs.routines(word) if life is not own]
        self._logic.reads += (Read(life.key, None, None, self._step.unit) for life in lives)
        return digest([self._inputs.shape(life).rows for life in lives]) if lives else None

    def _routines(self) -> list[str | None]:
        called = () if self._step.is_past else sorted(called_words([self._step.outcome]))
        return [self._routine(word) for word in called]

    def _surroundings(self) -> object:
        """Return the meaning of what decides whether, when and under which settings the statement runs."""
        step = self._step
        control = None
        if step.control and step.control is not self._life and not step.is_past:
            self._logic.reads.append(Read(step.control.key, None, None, step.unit))
            control = self._inputs.shape(step.control).whole
        # An input that its own file goes on to write is read in an earlier state than its last.
        later = sorted(
            sum(
                other.unit is step.unit and other.number > step.number and _writes_rows(other)
                for other in use.life.steps
            )
            for use in step.reads.values()
            if use.life is not self._life and not (step.body or step.is_past or step.defines_view)
        )
        found = (step.settings, control, step.body and step.body.wording, [count for count in later if count])
        return found if any(found) else None

    def _add_query(self, write: do.Write) -> bool:
        """Add a write by the meaning of its query, and return whether that could be worked out."""
        step = self._step
        parsed, refs = step.outcome.parsed, step.refs()
        is_plain = all(ref.place.kind is not PlaceKind.VARIABLE for ref in refs) and not write.via
        if not (parsed and parsed.is_exact and is_plain) or step.body or step.is_past or step.outcome.failed:
            return False
        callees = (answer for _, answer in step.outcome.answers if isinstance(answer, Callee))
        many = (
            last_word(c.place.name) for c in callees if any(o.signature.many_rows for o in c.overloads or ())
        )
        context = Context(
            step.unit.rules,
            parsed,
            self._table,
            self._routine,
            shape_of,
            frozenset(many),
            self._inputs.is_edited(step),
        )
        try:
            shape = self._result(parsed.tree, write, Scope(context))
        except (Unsupported, RecursionError):
            return False
        self._logic.findings += map(self._flaw, context.flaws)
        # What the binder found to be read in a way that the tree does not show counts whole.
        calls = any(ref.place.kind is PlaceKind.ROUTINE for ref in refs)
        unseen = sorted({ref.place for ref in write.rows if not calls} - self._asked)
        extras = [
            self._surroundings(),
            [self._table(place).whole for place in unseen],
            self._beside_query(parsed),
        ]
        rows = digest(shape.rows, extras) if any(extras) else shape.rows
        self._parts.rows.append(shape._replace(rows=rows).whole if write.place is None else rows)
        if write.place is not None:
            self._add_terms(shape._replace(rows=rows), write.place)
        return True

    def _result(self, tree: exp.Expr, write: do.Write, scope: Scope) -> Shape:
        context, names = scope.context, [column.name for column in write.columns]
        is_insert = isinstance(tree, exp.Insert)
        if is_insert:
            extras = {key for key, value in tree.args.items() if value} - {
                "this",
                "expression",
                "with_",
                "hint",
            }
            if extras or not tree.expression or tree.this.find(exp.Partition):
                raise Unsupported
            tree, scope = tree.expression, with_ctes(tree, scope)
        elif self._step.keys[0] == "ALTER":
            raise Unsupported
        shape = shape_of(tree, scope)
        if shape.gaps or None in names:
            # Only the query itself can name the columns then.
            if is_insert or (None not in names and self._lists_columns()):
                raise Unsupported
        elif len(names) != len(shape.terms):
            raise Unsupported
        own = [term.name for term in shape.terms if term.name]
        repeated = next((name for index, name in enumerate(own) if name in own[:index]), None)
        if (
            repeated
            and write.place
            and not is_insert
            and not self._lists_columns()
            and not context.rules.among("duckdb", "sqlite")
        ):
            context.flaws.append(
                Flaw(
                    f"It has two columns called {repeated}. Rename one.",
                    self._step.outcome.star,
                    name=repeated,
                )
            )
        if shape.gaps or None in names:
            return shape
        shape = renamed(shape, [name or "" for name in names])
        if is_insert:
            self._check_insert(shape, tree, context)
        return shape

    def _lists_columns(self) -> bool:
        keys = self._step.keys
        return "AS" in keys and keys[0] == "CREATE" and "(" in keys[: keys.index("AS")]

    def _check_insert(self, shape: Shape, query: exp.Expr, context: Context) -> None:
        stored = {column.name: family_of(column.data_type) for column in self._life.columns or ()}
        for term in shape.terms:
            into = Term(term.name, "", stored.get(term.name or ""))
            # Anything can be stored as text.
            if (
                into.family is not Family.TEXT
                and not types.check_alike([term, into], query, context)
                and into.family is not term.family
            ):
                types.check_retyped(term, query, context)

    def _beside_query(self, parsed: do.Parsed) -> str | None:
        """Return the wording of a definition's options, if any of them bears on what it gives."""
        cursor, start = self._step.cursor, parsed.shift - self._step.piece.shift
        around = [token for token in cursor.tokens if token.start < start] + cursor.tokens[-2:] * (
            self._step.keys[-2:] == ["NO", "DATA"]
        )
        if self._step.keys[0] != "CREATE" or _BESIDE_QUERY.isdisjoint(token.key for token in around):
            return None
        return wording(Cursor(cursor.text, around, cursor.rules))

    def _add_terms(self, shape: Shape, place: Place) -> None:
        step, parts = self._step, self._parts
        if any(isinstance(e, do.Define) and e.place == place for e in step.outcome.effects):
            parts.query = parts.query or shape
        for term in shape.terms:
            name = term.name and self._life.later_name(term.name, step.writes[place].since)
            if name or not term.name:
                parts.columns[name].append(term._replace(name=name))
                parts.filled.update([name] if name and not step.is_past else [])

    def _add_words(self, write: do.Write) -> None:
        """Add a write by its wording and its lineage, so that any edit counts as one of all that it writes."""
        step = self._step
        own = digest(step.wording, self._surroundings(), self._routines())
        deciding = [
            *write.rows,
            *(ref for column in write.columns for ref in column.refs if ref.flow in ROW_FLOWS),
        ]
        rows = digest(own, self._leaves(deciding))
        terms = [Term(column.name, digest(own, self._leaves(column.refs))) for column in write.columns]
        if write.place is None or (write.place.kind is PlaceKind.VARIABLE and not terms):
            self._parts.rows.append(digest(rows, [term.meaning for term in terms]))
        elif terms and self._only_sets_values(write):
            self._add_terms(
                Shape("", tuple(Term(t.name, digest(rows, t.meaning)) for t in terms)), write.place
            )
        else:
            self._parts.rows.append(rows)
            if not step.is_past and (terms or step.outcome.failed):
                self._add_terms(Shape(rows, tuple(terms) or (Term(None, rows),)), write.place)

    def _only_sets_values(self, write: do.Write) -> bool:
        """Whether it is an UPDATE, or the formula of a generated column."""
        parsed, effects = self._step.outcome.parsed, self._step.outcome.effects
        is_formula = any(isinstance(e, do.Generate) and e.column == write.columns[0].name for e in effects)
        is_update = self._step.keys[0] == "UPDATE" or bool(
            parsed and isinstance(parsed.tree, exp.Update) and not parsed.tree.args.get("with_")
        )
        return is_update or is_formula or (self._step.keys[0] == "ALTER" and not write.rows)

    def _note_reads(self, writes: list[do.Write]) -> None:
        """Note what it reads, and what it names that the change has taken away."""
        step, inputs = self._step, self._inputs
        if step.is_past and not inputs.is_edited(step):
            return
        self._note_lost_routines()
        into = defaultdict(list)
        for write in writes:
            for name, own in (*((column.name, column.refs) for column in write.columns), (None, write.rows)):
                for ref in own:
                    into[ref].append(name)
        changed = [ref for ref in step.outcome.changed if any(w.place == ref.place for w in writes)]
        refs = [*step.refs(), *changed, *(Ref(w.place, None, "") for w in writes if w.place)]  # type: ignore[arg-type]
        for ref in sorted(
            set(refs), key=lambda ref: (ref.at is None, ref.at or (0, 0), ref.place, ref.column or "")
        ):
            if not (use := step.reads.get(ref.place) or step.writes.get(ref.place)):
                continue
            column = None if ref.column in (ANY, ALL) else ref.column
            at = None if ref.at == step.outcome.star else ref.at
            self._logic.reads += (
                Read(use.life.key, column, name, step.unit, at) for name in into.get(ref, [REST])
            )
            is_as_now = not (step.is_past or step.is_stored_parsed or use.life.renamed[use.since :])
            if (is_as_now or (column is None and not use.life.is_ended)) and (
                loss := inputs.loss(use.life, column)
            ):
                name = column or ref.place.name
                self._logic.findings.append(
                    self._flaw(Flaw(loss, (column and ref.at) or self._find(name), name=name))
                )

    def _note_lost_routines(self) -> None:
        callees = (answer for _, answer in self._step.outcome.answers if isinstance(answer, Callee))
        for callee in callees:
            routine = self._inputs.named(AssetName(AssetKind.PIPELINE, "", callee.place.name))
            if loss := self._inputs.loss(routine, None):
                name = callee.place.name
                self._logic.reads.append(Read(routine.key, None, None, self._step.unit))
                self._logic.findings.append(self._flaw(Flaw(loss, self._find(name), name=name)))

    def _find(self, name: str) -> tuple[int, int] | None:
        """Return where the statement first has the last word of a name, after FROM if it is there too."""
        cursor, word, shift = self._step.cursor, last_word(name), self._step.piece.shift
        found = [
            i
            for i, t in enumerate(cursor.tokens)
            if last_word(cursor.text[t.start : t.end]) == word and t.start + shift >= 0
        ]
        found = [i for i in found if cursor.tokens[i - 1].key in ("FROM", "JOIN", ".")] or found
        return (shift + cursor.tokens[found[0]].start, shift + cursor.tokens[found[0]].end) if found else None

    def _error(self, message: str, at: Offsets, name: str | None) -> Finding:
        """Return an error of the binder's, in terms of the change if that took the column away."""
        step = self._step
        uses = (*step.reads.values(), *step.writes.values()) if name else ()
        message = next(filter(None, (self._inputs.loss(use.life, name) for use in uses)), message)
        if at == step.piece.at:
            at = self._find(name or next((key for key in step.keys if key in message.split()), "")) or at
        return self._flaw(Flaw(message, at, name=name))

    def _note_faults(self, is_followed: bool) -> None:
        step, logic = self._step, self._logic
        outcome = step.outcome
        errors = dict(outcome.errors)
        logic.findings[:0] = (
            self._error(*fault, errors[fault[0]]) for fault in outcome.faults if fault[0] in errors
        )
        doubts = [(message, at) for message, at in outcome.faults if message not in errors]
        why = (
            why_unfollowed(step)
            if len(outcome.effects) != 2 or outcome.faults or outcome.dynamic or step.keys[0] != "CREATE"
            else None
        )
        is_edited = bool(why) and self._inputs.is_edited(step)
        if why or (doubts and not is_followed):
            text = step.reach
            mentioned = set() if step.is_past else words(text)
            finding = self._flaw(Flaw(why or doubts[0][0], doubts[0][1] if doubts else None, False))
            logic.blinds.append(
                Blind(finding, mentioned, None if "*" in text or outcome.dynamic else mentioned, is_edited)
            )
            logic.is_unread |= outcome.failed and step.keys[:1] == ["CREATE"]
        for left in () if step.is_past or (is_followed and outcome.faults) else outcome.unaccounted:
            datasets = {last_word(name) for name in (*left.names, *(ref.place.name for ref in left.refs))}
            columns = {ref.column and ref.column.casefold() for ref in left.refs}
            named = None if left.names or None in columns else {column or "" for column in columns}
            logic.blinds.append(Blind(self._flaw(Flaw(left.message, left.at, False)), datasets, named))


def _writes_rows(step: Step) -> bool:
    return not step.body and any(isinstance(effect, do.Write | do.Empty) for effect in step.outcome.effects)
