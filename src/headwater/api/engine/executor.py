"""A breadth-first executor: each field of a query is resolved for all of its parents at once.

graphql-core looks up the field, coerces its arguments, builds an `info` and completes the value again for
every object, which is most of the time of a large answer. Here that is done once for each field. Parsing,
validation, variables, fragments and directives stay graphql-core's, and a differential test holds the
result to the stock executor's. `info.path` holds only the field's own key.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import accumulate, chain, pairwise, repeat
from operator import setitem
from types import CoroutineType, NoneType
from typing import Any, NamedTuple, TypeAlias, cast

import graphql
from graphql import GraphQLList, GraphQLNonNull, GraphQLObjectType
from graphql.execution.collect_fields import GroupedFieldSet

from headwater.api.engine.budget import MAX_WAITING_RESOLVERS
from headwater.api.engine.plans import Step
from headwater.api.engine.sizes import FIELD_MEMORY, argument_memory, each_json_bytes, json_bytes, json_memory
from headwater.api.federation.names import root_field_names, type_names

# Aliases could otherwise make one object as large as thousands.
FIELDS_PER_OBJECT = 32
# How many resolvers run before other requests may have a turn.
_STRIDE = 2000
# Root fields that take long and read no snapshot. They run last, once the request's connection is free again.
_RUN_APART = root_field_names("analyzeSql")
_JSON = type_names("JSON")

Values: TypeAlias = list[Any]
"""One field's value for each parent. An exception stands in for a value that failed."""

_ALREADY_SERIALIZED: dict[str, set[type]] = {
    "String": {str, NoneType},
    "ID": {str, NoneType},
    "Boolean": {bool, NoneType},
}


class _Failure(NamedTuple):
    """An error in place of a value: on its way up to the nearest nullable place, or `settled` there as a null."""

    cause: Exception
    step: Step
    below: tuple[str | int, ...] = ()
    """The path from here to the field that failed."""
    settled: bool = False


class Executor(graphql.Executor[Any]):
    _failed = False
    large_variables = False
    """Whether converting lists and input objects among the arguments is too long a job for the event loop."""

    async def execute_root_grouped_field_set(
        self, root_type: GraphQLObjectType, root_value: Any, grouped: GroupedFieldSet, serially: bool, _: Any
    ) -> Any:
        # The helpers refer to the executor, which would leave it to the garbage collector. No resolver uses them.
        self.async_helpers = cast("Any", None)
        data: Any = {}
        steps = self.context_value.plans.root(self, root_type, grouped)
        apart = [step for step in steps if step.nodes[0].name.value in _RUN_APART]
        first = [step for step in steps if step.nodes[0].name.value not in _RUN_APART] if apart else steps
        for together in [[step] for step in steps] if serially else [first, apart] if apart else [steps]:
            if together is apart:
                await self.context_value.release_snapshot()
            (part,) = await self._objects(together, [root_value])
            if isinstance(part, _Failure):
                self._report(data, ())
                return self._report(part, ())
            data |= part
        if apart:
            data = {step.key: data[step.key] for step in steps}
        return self._report(data, ()) if self._failed else data

    async def _objects(self, steps: list[Step], sources: Values) -> Values:
        """Resolve the steps for all the sources, and return each source's object of the response."""
        budget = self.context_value.budget
        budget.spend_memory(len(sources) * len(steps) * FIELD_MEMORY)
        # Each key has two quotes, a colon, and a comma or a brace.
        budget.spend_bytes(len(sources) * (1 + sum([len(step.key) + 4 for step in steps])))
        self.context_value.spend(len(sources) * (1 + len(steps) // FIELDS_PER_OBJECT))
        if budget.crowding:
            await budget.pause()
        columns: Values = [self._column(step, sources) for step in steps]
        waiting = [place for place, column in enumerate(columns) if type(column) is not list]
        if len(waiting) == 1:
            columns[waiting[0]] = await columns[waiting[0]]
        elif waiting:
            results = await asyncio.gather(*(columns[place] for place in waiting))
            deque(map(setitem, repeat(columns), waiting, results), 0)
        rows: Values = [{} for _ in sources]
        for step, column in zip(steps, columns, strict=True):
            deque(map(setitem, rows, repeat(step.key), column), 0)
        return [_or_failure(row, row.items()) for row in rows] if self._failed else rows

    async def _below(self, kind: Any, step: Step, sources: Values) -> Values:
        try:
            steps = self.context_value.plans.below(self, kind, step)
        except graphql.GraphQLError as error:
            self._failed = True
            return [error] * len(sources)
        return await self._objects(steps, sources)

    def _column(self, step: Step, sources: Values) -> Values | Awaitable[Values]:
        """Resolve one step for all the sources. The result is only awaitable where it has to wait."""
        resolver = step.resolver
        if resolver.field is graphql.TypeNameMetaFieldDef:
            self.context_value.budget.spend_bytes(len(sources) * (len(step.parent.name) + 2))
            return [step.parent.name] * len(sources)
        if resolver.attribute is None:
            return self._resolve(step, sources)
        complete = self._leaves if resolver.is_leaf else self._complete
        return complete(resolver.field.type, _map_catching(resolver.attribute, sources), step)

    async def _resolve(self, step: Step, sources: Values) -> Values:
        definition, budget = step.resolver.field, self.context_value.budget
        try:
            info = self.build_resolve_info(definition, step.nodes, step.parent, step.path)
            arguments = step.arguments.of(definition, self.variable_values)
            if arguments and (memory := argument_memory(arguments)):
                budget.spend_memory(memory * len(sources))
                budget.spend(0)
            if self.large_variables and not {list, dict}.isdisjoint(map(type, arguments.values())):
                resolve = await asyncio.to_thread(step.resolver.bind, info, arguments)
            else:
                resolve = step.resolver.bind(info, arguments)
        except Exception as error:
            return self._settle(definition.type, [error] * len(sources), step)
        values: Values = []
        for start in range(0, len(sources), MAX_WAITING_RESOLVERS):
            if budget.waiting_resolvers >= MAX_WAITING_RESOLVERS:
                await budget.room_for_resolvers()
            values += await self._call(resolve, sources[start : start + MAX_WAITING_RESOLVERS])
        return await self._complete(definition.type, values, step)

    async def _call(self, resolve: Callable[[Any], Any], sources: Values) -> Values:
        budget, values, waiting = self.context_value.budget, [], 0
        try:
            for start in range(0, len(sources), _STRIDE):
                if start or len(sources) >= _STRIDE // 20:
                    budget.spend(0)
                    if budget.crowding:
                        await budget.pause()
                values += _map_catching(resolve, sources[start : start + _STRIDE])
                # A loader's future is shared, and costs next to nothing.
                if type(values[-1]) is CoroutineType:
                    budget.waiting_resolvers += len(values) - waiting
                    waiting = len(values)
            return await _awaited(values)
        finally:
            if waiting:
                budget.resolvers_ended(waiting)

    async def _complete(self, wanted: Any, values: Values, step: Step) -> Values:
        kind = wanted.of_type if type(wanted) is GraphQLNonNull else wanted
        if graphql.is_leaf_type(kind):
            return self._leaves(wanted, values, step)
        whole = not any(
            issubclass(value_type, (NoneType, Exception)) for value_type in set(map(type, values))
        )
        done = values if whole else list(filter(_is_value, values))
        if done and type(kind) is GraphQLList:
            done = await self._lists(kind.of_type, done, step)
        elif done and type(kind) is GraphQLObjectType:
            done = await self._below(kind, step, done)
        elif done:
            done = await self._abstract(kind, done, step)
        if whole and not self._failed:
            return done
        results = iter(done)
        return self._settle(wanted, [next(results) if _is_value(value) else value for value in values], step)

    async def _lists(self, item: Any, values: Values, step: Step) -> Values:
        lists = [value if isinstance(value, list) else list(value) for value in values]
        ends = list(accumulate(map(len, lists), initial=0))
        # A shared page can stand under many parents, so see that the items fit before laying them out.
        budget = self.context_value.budget
        budget.spend_bytes(ends[-1] + len(lists))
        if ends[-1] > _STRIDE:
            leaves = graphql.is_leaf_type(graphql.get_named_type(item))
            budget.spend_memory(ends[-1] * FIELD_MEMORY // 4 if leaves else 0)
            budget.spend(0 if leaves else ends[-1])
            budget.spend(0 if leaves else -ends[-1])
            if budget.crowding:
                await budget.pause()
        items = await self._complete(item, list(chain.from_iterable(lists)), step)
        done: Values = [items[start:end] for start, end in pairwise(ends)]
        return [_or_failure(entries, enumerate(entries)) for entries in done] if self._failed else done

    async def _abstract(self, kind: Any, values: Values, step: Step) -> Values:
        """Complete the values of an interface or union, one concrete type at a time."""
        # The schema's `resolve_type` functions look at the value alone, so they need no `info`.
        names = list(map(kind.resolve_type, values, repeat(None), repeat(kind)))
        groups: dict[str, Values] = {name: [] for name in dict.fromkeys(names)}
        if len(groups) == 1:
            return await self._below(self.schema.type_map[names[0]], step, values)
        for name, value in zip(names, values, strict=True):
            groups[name].append(value)
        done = await asyncio.gather(
            *(self._below(self.schema.type_map[name], step, group) for name, group in groups.items())
        )
        results = dict(zip(groups, map(iter, done), strict=True))
        return [next(results[name]) for name in names]

    def _leaves(self, wanted: Any, values: Values, step: Step) -> Values:
        kind = wanted.of_type if type(wanted) is GraphQLNonNull else wanted
        done, budget = self._serialized(wanted, kind, values, step), self.context_value.budget
        if budget.bytes_left < 0:
            return done
        if kind.name in _JSON:
            budget.spend_memory(json_memory(done))
            budget.spend_bytes(each_json_bytes(done, budget.bytes_left))
        else:
            budget.spend_bytes(json_bytes(done, budget.bytes_left, texts=kind.name in ("String", "ID")))
        return done

    def _serialized(self, wanted: Any, kind: Any, values: Values, step: Step) -> Values:
        types = set(map(type, values))
        if types <= _ALREADY_SERIALIZED.get(kind.name, set()):
            return self._settle(wanted, values, step) if NoneType in types else values
        if types == {int} and kind is graphql.GraphQLInt and min(values) >= -(2**31) and max(values) < 2**31:
            return values
        complete = partial(self.complete_leaf_value, kind)
        if types in ({int}, {str}) or graphql.is_enum_type(kind):
            distinct = list(filter(_is_value, set(values)))
            coerced = dict(zip(distinct, _map_catching(complete, distinct), strict=True))
            return self._settle(wanted, list(map(coerced.get, values, values)), step)
        return self._settle(
            wanted, _map_catching(lambda value: complete(value) if _is_value(value) else value, values), step
        )

    def _settle(self, wanted: Any, values: Values, step: Step) -> Values:
        """Turn exceptions and forbidden nulls into failures, which stop here where null is allowed."""
        required = type(wanted) is GraphQLNonNull
        faulty = (Exception, _Failure, NoneType) if required else (Exception, _Failure)
        if not any(issubclass(value_type, faulty) for value_type in set(map(type, values))):
            return values
        self._failed = True

        def settle(value: Any) -> Any:
            if value is None and required:
                name = f"{step.parent}.{step.nodes[0].name.value}"
                value = TypeError(f"Cannot return null for non-nullable field {name}.")
            if isinstance(value, Exception):
                value = _Failure(value, step)
            return value._replace(settled=not required) if isinstance(value, _Failure) else value

        return list(map(settle, values))

    def _report(self, value: Any, path: tuple[str | int, ...]) -> Any:
        """Collect the errors of the failures that lie in a response, and put null in their places."""
        if isinstance(value, _Failure):
            self.collected_errors.errors.append(
                graphql.located_error(value.cause, value.step.nodes, [*path, *value.below])
            )
            return None
        if type(value) is dict:
            return {key: self._report(member, (*path, key)) for key, member in value.items()}
        if type(value) is list:
            return [self._report(member, (*path, place)) for place, member in enumerate(value)]
        return value


def _is_value(value: object) -> bool:
    return value is not None and not isinstance(value, Exception)


def _or_failure(container: Any, entries: Any) -> Any:
    """Return the container, or in its place the first failure in it that has not settled yet."""
    for key, value in entries:
        if isinstance(value, _Failure) and not value.settled:
            return value._replace(below=(key, *value.below))
    return container


def _map_catching(function: Callable[[Any], Any], sources: Values) -> Values:
    """Call a function on each source. An exception takes the place of the value that it prevented."""
    values: Values = []
    remaining = iter(sources)
    while True:
        try:
            values.extend(map(function, remaining))
        except Exception as error:
            values.append(error)
        else:
            return values


async def _awaited(values: Values) -> Values:
    """Replace the awaitables among the values with their results or exceptions.

    Loaders' futures are already on their way. Coroutines must run side by side, or their loads would not batch.
    """
    pending = {value_type for value_type in set(map(type, values)) if hasattr(value_type, "__await__")}
    if CoroutineType in pending and len(values) > 1:
        places = [place for place, value in enumerate(values) if type(value) is CoroutineType]
        results = await asyncio.gather(*(values[place] for place in places), return_exceptions=True)
        deque(map(setitem, repeat(values), places, results), 0)
    for place, value in enumerate(values if pending else ()):
        if type(value) in pending:
            try:
                values[place] = await value
            except Exception as error:
                values[place] = error
    return values
