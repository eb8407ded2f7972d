"""Calling a Strawberry field's resolver for many parents, without the wrappers that Strawberry puts round each call."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache, partial
from operator import attrgetter
from typing import Any

import graphql
from strawberry.types.arguments import convert_arguments

_DEFINITION = "strawberry-definition"


class Arguments:
    """The arguments that a document gives one field."""

    def __init__(self, node: graphql.FieldNode) -> None:
        self._node = node
        self._constant: dict[str, Any] | None = None

    def of(self, field: graphql.GraphQLField, variables: Any) -> dict[str, Any]:
        """Return the coerced values, which are kept where they are constant and no resolver could change them."""
        if self._constant is not None:
            return self._constant
        values = graphql.get_argument_values(field, self._node, variables)
        variable = any(
            isinstance(argument.value, graphql.VariableNode) for argument in self._node.arguments or ()
        )
        if not variable and not any(isinstance(value, list | dict) for value in values.values()):
            self._constant = values
        return values


@dataclass(frozen=True, slots=True)
class Resolver:
    """How to get the value of one field of the schema from its parent."""

    field: Any
    """graphql-core's definition of the field."""
    declared: Any
    """Strawberry's definition of the field, which introspection fields lack."""
    attribute: Callable[[Any], Any] | None
    """The getter of a field that only reads an attribute of its parent."""
    function: Callable[..., Any] | None
    """The resolver function, which takes the parent first."""
    info_name: str | None
    argument_names: dict[str, str] | None
    """The arguments' Python names, where no argument is an input object that Strawberry has to build."""
    is_leaf: bool

    def bind(
        self, info: "graphql.GraphQLResolveInfo[Any]", arguments: dict[str, Any]
    ) -> Callable[[Any], Any]:
        """Return a function of the parent alone, with `info` and the arguments filled in."""
        if self.function is None:
            resolve = self.field.resolve or graphql.default_field_resolver
            return lambda source: resolve(source, info, **arguments)
        schema = info.schema.extensions[_DEFINITION]
        wrapped = schema.config.info_class(_raw_info=info, _field=self.declared)
        if self.argument_names is None:
            scalars = schema.schema_converter.scalar_registry
            given = convert_arguments(arguments, self.declared.arguments, scalars, schema.config, wrapped)
        else:
            given = {self.argument_names[name]: _without_repeats(value) for name, value in arguments.items()}
        if self.info_name:
            given[self.info_name] = wrapped
        return partial(self.function, **given)


def _without_repeats(argument: Any) -> Any:
    """Remove repeats from a list of enum values: every such list in the schema stands for a set."""
    is_enums = type(argument) is list and argument and isinstance(argument[0], Enum)
    return list(dict.fromkeys(argument)) if is_enums else argument


def _by_name(function: Callable[..., Any], parent_name: str | None, parent: Any, /, **arguments: Any) -> Any:
    return function(**arguments, **({parent_name: parent} if parent_name else {}))


@cache
def resolver_of(schema: graphql.GraphQLSchema, kind: graphql.GraphQLObjectType, name: str) -> Resolver:
    field: Any = schema.get_field(kind, name)
    declared = field.extensions.get(_DEFINITION)
    is_leaf = graphql.is_leaf_type(graphql.get_nullable_type(field.type))
    if declared and declared.is_basic_field:
        return Resolver(field, declared, attrgetter(declared.python_name), None, None, None, is_leaf)
    base = declared and not declared.extensions and declared.base_resolver
    # A subscription's function finds its source. Each event is then the value of its field.
    if not base or base.self_parameter or base.root_parameter or declared.is_subscription:
        return Resolver(field, declared, None, None, None, None, is_leaf)
    names = {key: argument.extensions[_DEFINITION].python_name for key, argument in field.args.items()}
    plain = all(
        graphql.is_leaf_type(graphql.get_named_type(argument.type)) for argument in field.args.values()
    )
    function = getattr(base.wrapped_func, "__func__", base.wrapped_func)
    if base.parent_parameter is not next(iter(base.signature.parameters.values()), base):
        function = partial(_by_name, function, base.parent_parameter and base.parent_parameter.name)
    info_name = base.info_parameter.name if base.info_parameter else None
    return Resolver(field, declared, None, function, info_name, names if plain else None, is_leaf)
