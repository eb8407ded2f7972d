"""What one statement reads, as the meanings of a side have it."""

from collections.abc import Iterable

from headwater.analysis import effects as do
from headwater.analysis.binding.names import Bound, Callee
from headwater.analysis.binding.values import Offsets, Place, Ref
from headwater.analysis.review.logic.parts import Finding, Inputs, Logic, Read
from headwater.analysis.review.logic.triggers import own_bodies, spared_by
from headwater.analysis.review.meanings.leaves import leaves
from headwater.analysis.review.meanings.shapes import Flaw, Shape, Term, digest
from headwater.analysis.review.sides.lives import Life, Step
from headwater.analysis.routines.bodies import called_words
from headwater.model.catalog.names import AssetName, last_word


class Surroundings:
    """One step, as a writer of one life. What it is found to read, and its flaws, go into `logic`."""

    def __init__(self, step: Step, life: Life, inputs: Inputs, logic: Logic) -> None:
        self.step, self.life, self.inputs, self.logic = step, life, inputs, logic
        self.places = [place for place, use in step.writes.items() if use.life is life]
        """The names under which it writes the life. There are none if it only returns rows, or calls."""
        own: list[Place | None] = [*self.places] or [None]
        self.writes = [e for e in step.outcome.effects if isinstance(e, do.Write) and e.place in own]
        self.asked: set[Place] = set()

    @property
    def callees(self) -> list[Callee]:
        return [answer for _, answer in self.step.outcome.answers if isinstance(answer, Callee)]

    def finding(self, flaw: Flaw) -> Finding:
        return Finding(self.step.unit, flaw._replace(at=flaw.at or self.step.piece.at))

    def spares(self, table: Life) -> frozenset[AssetName]:
        """Return the keys of the tables that share a trigger's function with `table`, and do not need it here."""
        step = self.step
        called = [last_word(e.routine.name) for e in step.outcome.effects if isinstance(e, do.Attach)]
        if called and self.life.owner:
            # A trigger is among the conditions of the function that it runs.
            routines = self.inputs.routines(called[0])
            return spared_by(table, (body for life in routines for body in own_bodies(life)), self.inputs)
        return spared_by(table, [step.body], self.inputs) if step.body else frozenset()

    def where(self, name: str) -> Offsets | None:
        """Return where the statement first has the last word of a name, after FROM if it is there too."""
        cursor, word, shift = self.step.cursor, last_word(name), self.step.piece.shift
        found = [
            (
                cursor.tokens[index - 1].key not in ("FROM", "JOIN", "."),
                shift + token.start,
                shift + token.end,
            )
            for index, token in enumerate(cursor.tokens)
            if word and last_word(cursor.text[token.start : token.end]) == word and shift + token.start >= 0
        ]
        return min(found)[1:] if found else None

    def table(self, place: Place) -> Shape:
        """Return a table as the statement knew it, which may be before some of its columns were renamed."""
        step = self.step
        self.asked.add(place)
        if not (use := step.reads.get(place) or step.writes.get(place)):
            return Shape(digest(place), (Term(None, digest(place)),))
        life, since = use
        shape = self.inputs.shape(life)
        if not (life.renamed[since:] or step.is_stored_parsed):
            return shape
        known = (answer for _, answer in step.outcome.answers if isinstance(answer, Bound))
        columns = next((bound.columns for bound in known if bound.place == place), None)
        names = [column.name for column in columns] if columns else [old for old, _ in life.renamed[since:]]
        found = ((name, shape.find(life.later_name(name, since) or "")) for name in names)
        terms = [
            (later[0] if later else Term(name, digest(shape.rows, name), may_be_keyed=True)).named(name)
            for name, later in found
        ]
        return Shape(shape.rows, (*terms, *(() if columns else shape.terms)))

    def leaves(self, refs: Iterable[Ref]) -> list[str]:
        return [] if self.step.is_past else leaves(refs, self.table)

    def routine(self, word: str) -> str | None:
        """Return the meaning of the routines of a name, if there are any."""
        own = self.step.body and self.step.body.routine
        lives = [life for life in self.inputs.routines(word) if life is not own]
        self.logic.reads += (Read(life.key, None, None, self.step.unit) for life in lives)
        return digest([self.inputs.shape(life).rows for life in lives]) if lives else None

    def wording(self) -> str:
        """Return the meaning of the statement's words, with those of the routines that it calls."""
        called = () if self.step.is_past else sorted(called_words([self.step.outcome]))
        return digest(self.step.wording, self.circumstances(), [self.routine(word) for word in called])

    def circumstances(self) -> object:
        """Return the meaning of what decides whether, when and under which settings it runs. None if nothing does."""
        step, control = self.step, None
        if step.control and step.control is not self.life and not step.is_past:
            self.logic.reads.append(Read(step.control.key, None, None, step.unit))
            control = self.inputs.shape(step.control).whole
        # An input that its own file goes on to write is read in an earlier state than its last.
        runs_in_turn = not (step.body or step.is_past or step.defines_view)
        later = [
            sum(
                other.unit is step.unit and other.number > step.number and _writes_rows(other)
                for other in use.life.steps
            )
            for use in step.reads.values()
            if runs_in_turn and use.life is not self.life
        ]
        found = (step.settings, control, step.body and step.body.wording, sorted(filter(None, later)))
        return found if any(found) else None


def _writes_rows(step: Step) -> bool:
    return not step.body and any(isinstance(effect, do.Write | do.Empty) for effect in step.outcome.effects)
