"""A breadth-first executor: each field of a query is resolved for all of its parents at once.

graphql-core looks up the field, coerces its arguments, builds an `info` and completes the value again for
every object, which is most of the time of a large answer. Here that is done once for each field. Parsing,
validation, variables, fragments and directives stay graphql-core's, and a differential test holds the
result to the stock executor's. `info.path` holds only the field's own key.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from inspect import isawaitable
from itertools import chain, islice, repeat
from operator import attrgetter
from typing import Any, TypeAlias

import graphql
from graphql import GraphQLList, GraphQLNonNull, GraphQLObjectType, GraphQLResolveInfo
from graphql.execution.collect_fields import FieldDetailsList, GroupedFieldSet
from graphql.pyutils import Path, is_iterable
from strawberry.types.arguments import convert_arguments

# Aliases could otherwise make one object as large as thousands.
FIELDS_PER_OBJECT = 32
# How many resolvers run before other requests may have a turn.
_STRIDE = 2000

Info: TypeAlias = "GraphQLResolveInfo[Any]"
Values: TypeAlias = list[Any]
"""One field's value for each parent. An exception stands in for a value that failed."""

_AS_THEY_ARE: dict[str, set[type]] = {"String": {str}, "ID": {str}, "Boolean": {bool}}


@dataclass(frozen=True, slots=True)
class _Failure:
    """Lies in the response where an error made it null, or on its way up to the nearest nullable place."""

    cause: Exception
    details: FieldDetailsList
    below: tuple[str | int, ...] = ()
    """The path from here to the field that failed."""
    settled: bool = False


class Executor(graphql.Executor[Any]):
    _failed = False

    async def execute_root_grouped_field_set(
        self, root_type: GraphQLObjectType, root_value: Any, grouped: GroupedFieldSet, serially: bool, _: Any
    ) -> Any:
        data: Any = {}
        for step in [{key: details} for key, details in grouped.items()] if serially else [grouped]:
            (part,) = await self._objects(root_type, step, [root_value])
            if isinstance(part, _Failure):
                self._report(data, ())
                return self._report(part, ())
            data |= part
        return self._report(data, ()) if self._failed else data

    async def _objects(self, kind: GraphQLObjectType, grouped: GroupedFieldSet, sources: Values) -> Values:
        self.context_value.spend(len(sources) * (1 + len(grouped) // FIELDS_PER_OBJECT))
        if self.context_value.budget.crowding:
            await self.context_value.budget.pause()
        columns: Values = [self._field(kind, key, details, sources) for key, details in grouped.items()]
        if waiting := [place for place, column in enumerate(columns) if not isinstance(column, list)]:
            done = await _together([columns[place] for place in waiting])
            for place, column in zip(waiting, done, strict=True):
                columns[place] = column
        if not columns:
            return [{} for _ in sources]
        rows: Values = list(map(dict, map(zip, repeat(tuple(grouped)), zip(*columns, strict=True))))
        return [_or_failure(row, row.items()) for row in rows] if self._failed else rows

    def _field(
        self, kind: GraphQLObjectType, key: str, details: FieldDetailsList, sources: Values
    ) -> Values | Awaitable[Values]:
        name = details[0].node.name.value
        if name == "__typename":
            return [kind.name] * len(sources)
        field: Any = self.schema.get_field(kind, name)
        info = self.build_resolve_info(
            field, [each.node for each in details], kind, Path(None, key, kind.name)
        )
        declared = field.extensions.get("strawberry-definition")
        if declared and declared.is_basic_field:
            values = _each(attrgetter(declared.python_name), sources)
            if graphql.is_leaf_type(graphql.get_nullable_type(field.type)):
                return self._settle(field.type, self._leaves(field.type, values), details, info)
            return self._complete(field.type, values, details, info)
        return self._resolve(field, declared, details, info, sources)

    async def _resolve(
        self, field: Any, declared: Any, details: FieldDetailsList, info: Info, sources: Values
    ) -> Values:
        context, values = self.context_value, []
        try:
            resolver = self._bind(field, declared, details, info)
        except Exception as error:
            return self._settle(field.type, [error] * len(sources), details, info)
        for start in range(0, len(sources), _STRIDE):
            if start:
                context.spend(0)
                if context.budget.crowding:
                    await context.budget.pause()
            values += _each(resolver, sources[start : start + _STRIDE])
        return await self._complete(field.type, await _awaited(values), details, info)

    def _bind(self, field: Any, declared: Any, details: FieldDetailsList, info: Info) -> Callable[[Any], Any]:
        """The resolver with all but its parent filled in."""
        arguments = (
            graphql.get_argument_values(field, details[0].node, self.variable_values) if field.args else {}
        )
        resolver = declared and not declared.extensions and declared.base_resolver
        if not (
            resolver and resolver.parent_parameter is next(iter(resolver.signature.parameters.values()), 0)
        ):
            resolve = field.resolve or self.field_resolver
            return lambda source: resolve(source, info, **arguments)
        schema = self.schema.extensions["strawberry-definition"]
        wrapped = schema.config.info_class(_raw_info=info, _field=declared)
        scalars = schema.schema_converter.scalar_registry
        given = convert_arguments(arguments, declared.arguments, scalars, schema.config, wrapped)
        if resolver.info_parameter:
            given[resolver.info_parameter.name] = wrapped
        return partial(getattr(resolver.wrapped_func, "__func__", resolver.wrapped_func), **given)

    async def _complete(self, wanted: Any, values: Values, details: FieldDetailsList, info: Info) -> Values:
        kind = wanted.of_type if isinstance(wanted, GraphQLNonNull) else wanted
        if graphql.is_leaf_type(kind):
            return self._settle(wanted, self._leaves(wanted, values), details, info)
        whole = not any(each is type(None) or issubclass(each, Exception) for each in set(map(type, values)))
        present = values if whole else [each for each in values if _is_value(each)]
        if not present:
            done = present
        elif isinstance(kind, GraphQLList):
            done = await self._lists(kind.of_type, present, details, info)
        elif isinstance(kind, GraphQLObjectType):
            done = await self._objects(kind, self.collect_subfields(kind, details)[0], present)
        else:
            done = await self._abstract(kind, present, details, info)
        if whole and not self._failed:
            return done
        results = iter(done)
        return self._settle(wanted, [next(results) if _is_value(v) else v for v in values], details, info)

    async def _lists(self, item: Any, values: Values, details: FieldDetailsList, info: Info) -> Values:
        lists = [
            each if isinstance(each, list) else list(each) if is_iterable(each) else [] for each in values
        ]
        # A shared page can stand under many parents, so see that the items fit before laying them out.
        total = 0 if graphql.is_leaf_type(graphql.get_named_type(item)) else sum(map(len, lists))
        self.context_value.spend(total)
        self.context_value.spend(-total)
        items = iter(await self._complete(item, list(chain.from_iterable(lists)), details, info))
        done: Values = [list(islice(items, len(each))) for each in lists]
        return [_or_failure(each, enumerate(each)) for each in done] if self._failed else done

    async def _abstract(self, kind: Any, values: Values, details: FieldDetailsList, info: Info) -> Values:
        names = [kind.resolve_type(each, info, kind) for each in values]
        groups: dict[str, Values] = {name: [] for name in names}
        for name, value in zip(names, values, strict=True):
            groups[name].append(value)
        types: Values = [self.schema.type_map[name] for name in groups]
        done = await _together(
            [
                self._objects(each, self.collect_subfields(each, details)[0], groups[each.name])
                for each in types
            ]
        )
        results = dict(zip(groups, map(iter, done), strict=True))
        return done[0] if len(done) == 1 else [next(results[name]) for name in names]

    def _leaves(self, wanted: Any, values: Values) -> Values:
        kind = wanted.of_type if isinstance(wanted, GraphQLNonNull) else wanted
        types = set(map(type, values)) - {type(None)}
        if types <= _AS_THEY_ARE.get(kind.name, set()):
            return values
        complete = partial(self.complete_leaf_value, kind)
        if types in ({int}, {str}) or graphql.is_enum_type(kind):
            distinct = [each for each in set(values) if _is_value(each)]
            coerced = dict(zip(distinct, _each(complete, distinct), strict=True))
            return [coerced.get(each, each) for each in values]
        return _each(lambda value: complete(value) if _is_value(value) else value, values)

    def _settle(self, wanted: Any, values: Values, details: FieldDetailsList, info: Info) -> Values:
        """Turn exceptions and forbidden nulls into failures, which stop here where null is allowed."""
        required = isinstance(wanted, GraphQLNonNull)
        if not any(
            issubclass(each, Exception | _Failure) or (required and each is type(None))
            for each in set(map(type, values))
        ):
            return values
        self._failed = True

        def settle(value: Any) -> Any:
            if value is None and required:
                value = TypeError(
                    f"Cannot return null for non-nullable field {info.parent_type}.{info.field_name}."
                )
            if isinstance(value, Exception):
                return _Failure(value, details, (), not required)
            return (
                _Failure(value.cause, value.details, value.below, not required)
                if isinstance(value, _Failure)
                else value
            )

        return list(map(settle, values))

    def _report(self, value: Any, path: tuple[str | int, ...]) -> Any:
        """Collect the errors of the failures that lie in a response, and put null in their places."""
        if isinstance(value, _Failure):
            nodes = [each.node for each in value.details]
            self.collected_errors.errors.append(
                graphql.located_error(value.cause, nodes, [*path, *value.below])
            )
            return None
        if type(value) is dict:
            return {key: self._report(each, (*path, key)) for key, each in value.items()}
        if type(value) is list:
            return [self._report(each, (*path, place)) for place, each in enumerate(value)]
        return value


def _is_value(value: object) -> bool:
    return value is not None and not isinstance(value, Exception)


def _or_failure(container: Any, entries: Any) -> Any:
    for key, value in entries:
        if isinstance(value, _Failure) and not value.settled:
            return _Failure(value.cause, value.details, (key, *value.below))
    return container


def _each(function: Callable[[Any], Any], sources: Values) -> Values:
    values: Values = []
    remaining = iter(sources)
    while True:
        try:
            values.extend(map(function, remaining))
        except Exception as error:
            values.append(error)
        else:
            return values


async def _together(awaitables: list[Awaitable[Values]]) -> list[Values]:
    return [await awaitables[0]] if len(awaitables) == 1 else await asyncio.gather(*awaitables)


async def _awaited(values: Values) -> Values:
    """Loaders' futures are already on their way. Coroutines must run side by side, or their loads would not batch."""
    types = set(map(type, values))
    if not any(hasattr(each, "__await__") for each in types):
        return values
    if len(values) > 1 and (places := [n for n, each in enumerate(values) if asyncio.iscoroutine(each)]):
        for place, result in zip(
            places, await asyncio.gather(*(values[n] for n in places), return_exceptions=True), strict=True
        ):
            values[place] = result
    for place, value in enumerate(values):
        if isinstance(value, asyncio.Future) or isawaitable(value):
            try:
                values[place] = await value
            except Exception as error:
                values[place] = error
    return values
