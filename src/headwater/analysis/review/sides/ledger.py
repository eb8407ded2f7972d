"""Follows the tables and routines of one side through its creates, renames and drops."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from headwater.analysis import effects as do
from headwater.analysis.binding.values import Place, PlaceKind
from headwater.analysis.review.sides.ddl import place_of
from headwater.analysis.review.sides.dependents import Dependents, refused_replacement
from headwater.analysis.review.sides.lives import CONDITIONS, Body, Life, Step, Use
from headwater.analysis.review.sides.statement_kinds import is_setting, steers_script
from headwater.analysis.review.sides.units import Unit
from headwater.analysis.review.sides.wording import wording
from headwater.analysis.tokens import Cursor
from headwater.model.catalog.data_types import same_type
from headwater.model.catalog.names import AssetKind, AssetName, last_word
from headwater.model.lineage.reports import DatasetType, SchemaField

_LOCAL = (PlaceKind.TEMPORARY, PlaceKind.VARIABLE)


class Ledger:
    def __init__(self, namespace: str) -> None:
        self.namespace = namespace
        self.current: dict[AssetName, Life] = {}
        """What has each name now. That includes tables that are only read."""
        self.private: dict[AssetName, Life] = {}
        """Temporary tables, variables, and tables that are gone in the end, by key."""
        self.gone: set[AssetName] = set()
        """The names that were dropped or renamed, and have not been created again."""
        self.changed_by: dict[AssetName, Step] = {}
        """The last statement that changed what each name stands for, or its columns."""
        self.bodies: dict[str, list[Body]] = defaultdict(list)
        """The definitions of routines, by the last word of their names."""
        self._temporary: dict[str, Life] = {}
        self._made: Counter[tuple[object, AssetName]] = Counter()
        self._dependents = Dependents()
        self._count = 0

    @property
    def lives(self) -> list[Life]:
        return [*self.current.values(), *self.private.values()]

    def name_of(self, place: Place) -> AssetName:
        kind = AssetKind.PIPELINE if place.kind is PlaceKind.ROUTINE else AssetKind.DATASET
        return AssetName(kind, place.namespace or self.namespace, place.name)

    def life(self, name: AssetName) -> Life:
        if name not in self.current:
            self.current[name] = Life(name, name)
        return self.current[name]

    def local(self, step: Step, what: str, is_shared: bool = False) -> Life:
        """Return something that belongs to a step's routine or else to its file, or with `is_shared` to all."""
        routine = step.body.routine.name if step.body else None
        scope = "" if is_shared else routine.name if routine else step.unit.definition.key
        if step.body and step.body.table and not is_shared:
            # Triggers on different tables may have one name.
            scope += f" on {step.body.overload}"
        key = AssetName(AssetKind.PIPELINE, f"\0{scope}", what)
        return self.private.setdefault(key, Life(key, key, routine or self._file(step.unit)))

    def _file(self, unit: Unit) -> AssetName:
        return unit.target or AssetName(AssetKind.PIPELINE, self.namespace, unit.file or unit.definition.key)

    def use(self, place: Place, step: Step) -> Use:
        if place.kind is PlaceKind.VARIABLE:
            life = self.local(step, f"variable {place.namespace} {place.name}", bool(place.namespace))
        elif place.kind is PlaceKind.TEMPORARY:
            life = self._temporary.get(place.name.casefold()) or self.local(step, f"table {place.name}")
        else:
            life = self.life(self.name_of(place))
        return Use(life, len(life.renamed))

    def note_reads(self, step: Step) -> None:
        left = (ref for unaccounted in step.outcome.unaccounted for ref in unaccounted.refs)
        for place in sorted({ref.place for ref in (*step.refs(), *left)} - step.reads.keys()):
            if place.kind not in (PlaceKind.UNTRACED, PlaceKind.TYPE):
                step.reads[place] = self.use(place, step)

    def record(self, steps: Sequence[Step]) -> None:
        """Take in the steps of one unit."""
        bodies: list[Body] = []
        settings: tuple[str, ...] = ()
        for step in steps:
            self._count += 1
            effects = step.outcome.effects
            bodies += (self._enter(effect, step) for effect in effects if isinstance(effect, do.Enter))
            step.number, step.body, step.settings = self._count, bodies[-1] if bodies else None, settings
            if step.body:
                step.body.steps.append(step)
            elif len(steps) > 1 and is_setting(step):
                settings += (step.wording,)
            if step.body or step.piece.block.path:
                step.control = self.local(step, CONDITIONS)
            self.note_reads(step)
            for effect in effects:
                self._apply(effect, step, step.unit.target if step is steps[-1] else None)
            if bodies and any(isinstance(effect, do.Leave) for effect in effects):
                bodies.pop()
        outside = [step for step in steps if not step.body]
        if len(steps) > 1 and any(map(steers_script, outside)):
            script = wording(Cursor.over(steps[0].unit.script.sql, steps[0].unit.rules), in_routine=True)
            for step in (step for step in outside if not step.defines_view):
                step.settings = (script,)

    def _enter(self, enter: do.Enter, step: Step) -> Body:
        routine = self.life(self.name_of(enter.routine))
        routine.creator = step.unit
        self.gone.discard(routine.name)
        signature = enter.signature
        overload = signature.overload if signature else enter.table.name if enter.table else ""
        body = Body(
            routine,
            overload,
            bool(signature and (signature.is_function or any(p.is_output for p in signature.parameters))),
            enter.table and self.use(enter.table, step).life,
        )
        if step.unit.is_migration:
            self._replace_bodies(routine, body.overload)
        self.bodies[last_word(routine.name.name)].append(body)
        return body

    def _replace_bodies(self, routine: Life, overload: str) -> None:
        for body in self.bodies[last_word(routine.name.name)]:
            body.is_replaced |= body.routine is routine and body.overload == overload

    def _apply(self, effect: do.Effect, step: Step, target: AssetName | None) -> None:
        """`target` is the name of what the step defines, where the SQL could not spell it."""
        place = place_of(effect)
        if isinstance(effect, do.DropOverload) and not step.body:
            self._replace_bodies(self.life(self.name_of(effect.routine)), effect.overload)
        if (
            place is None
            or place.kind in (PlaceKind.UNTRACED, PlaceKind.TYPE)
            or isinstance(effect, do.Describe | do.RowOf)
        ):
            return
        if isinstance(effect, do.Define | do.Receive) and place.kind is PlaceKind.TEMPORARY:
            self._temporary[place.name.casefold()] = self.local(step, f"table {place.name}")
        # Defining a routine does not run it.
        is_lasting = place.kind not in _LOCAL and not step.body
        if isinstance(effect, do.Define) and is_lasting:
            step.writes[place] = Use(
                life := self._define(target or self.name_of(place), effect, step), len(life.renamed)
            )
        life = step.writes.setdefault(place, self.use(place, step)).life
        if isinstance(effect, do.Define | do.Reshape | do.Receive) and (
            place.kind in _LOCAL or not (is_lasting or life.is_defined)
        ):
            life.columns = effect.columns
        if is_lasting:
            self._change(effect, life, step)

    def _change(self, effect: do.Effect, life: Life, step: Step) -> None:
        match effect:
            case do.Reshape(_, columns, renamed):
                old = {column.name: column.data_type for column in life.columns or ()}
                retyped = [
                    c.name
                    for c in columns or ()
                    if old.get(c.name) and not same_type(old[c.name] or "", c.data_type or "")
                ]
                self._dependents.check(life, [name for name, new in renamed if new is None], retyped, step)
                life.columns = columns
                life.renamed += renamed
            case do.Drop():
                self._dependents.check(life, None, (), step)
                triggers = {
                    body.routine for own in self.bodies.values() for body in own if body.table is life
                }
                for dropped in (life, *(trigger for trigger in triggers if not trigger.is_ended)):
                    self._end(dropped)
                self.gone.add(life.name)
            case do.Rename(_, new) if (name := self.name_of(new)) != life.name:
                if other := self.current.get(name):
                    self._end(other)
                self.changed_by[life.name] = step
                self.gone = self.gone - {name} | {life.name}
                self.current[name] = self.current.pop(life.name)
                if name.kind is AssetKind.PIPELINE:
                    own = [body for body in self.bodies[last_word(life.name.name)] if body.routine is life]
                    self.bodies[last_word(name.name)] += own
                life.former_names.append(life.name)
                life.name = life.key = name
                # The second half of a swap finds another table under the same name.
                step.writes[Place(new.kind, f"\0{len(step.writes)}")] = step.writes.pop(effect.old)
            case do.PrimaryKey(_, columns):
                life.primary_key = columns
                return
            case _:
                self._dependents.note(effect, life, step)
                return
        self.changed_by[life.name] = step

    def _define(self, name: AssetName, effect: do.Define, step: Step) -> Life:
        life, unit = self.life(name), step.unit
        self.gone.discard(name)
        self.changed_by[name] = step
        if life.creator and unit.is_migration and "EXISTS" in step.keys[:8]:
            return life
        if (
            life.creator
            and life.creator is not unit
            and not (unit.is_migration and life.creator.is_migration)
        ):
            # Nothing says which of two files runs last, so both count.
            life.columns = life.columns if life.units else _after_migrations(effect.columns, life)
            return life
        if life.creator or (step.reads.get(effect.place, (None,))[0] is life and not life.units):
            flaws = [found for found in life.flaws if found[1].is_certain]
            flaws += ((step, flaw) for flaw in refused_replacement(life, effect, step))
            units, life.flaws = life.units, []
            self._end(life)
            life = self.life(name)
            life.flaws, life.units = flaws, units
        life.creator, life.columns, life.is_view = (
            unit,
            effect.columns,
            effect.dataset_type is DatasetType.VIEW,
        )
        if unit.is_migration and not life.is_view:
            life.generation = self._made[None, name]
            self._made[None, name] += 1
        return life

    def _end(self, life: Life) -> None:
        """Take a table's name from it. What was read from it in the meantime still leads to it."""
        del self.current[life.name]
        life.is_ended = True
        self._dependents.forget(life)
        if life.creator:
            scope = life.creator.definition.key
            self._made[scope, life.name] += 1
            life.key = AssetName(
                life.name.kind, f"\0{scope}", f"{life.name.name} {self._made[scope, life.name]}"
            )
            life.owner, self.private[life.key] = self._file(life.creator), life


def _after_migrations(columns: do.Columns, life: Life) -> do.Columns:
    """Return the columns that a dump gives a table, without those that migrations have taken from it."""
    if columns is None or life.columns is None:
        return columns
    standing = {column.name for column in life.columns}
    names = ((c.name if c.name in standing else life.later_name(c.name, 0), c.data_type) for c in columns)
    return tuple(SchemaField(name, data_type) for name, data_type in dict(names).items() if name)
