"""What a document asks for, worked out as it first runs and kept for as long as the document is."""

from typing import Any

import graphql
from graphql import GraphQLObjectType
from graphql.execution.collect_fields import FieldDetailsList, GroupedFieldSet
from graphql.pyutils import Path

from headwater.api.engine.lookahead import Lookahead
from headwater.api.engine.resolvers import Arguments, resolver_of


class Step:
    """The plan for one key of the response, on one type of object."""

    __slots__ = ("arguments", "below", "details", "key", "nodes", "parent", "path", "resolver")

    def __init__(
        self, schema: graphql.GraphQLSchema, parent: GraphQLObjectType, key: str, details: FieldDetailsList
    ) -> None:
        self.parent, self.key, self.details = parent, key, details
        self.nodes = [detail.node for detail in details]
        self.path = Path(None, key, parent.name)
        self.resolver = resolver_of(schema, parent, self.nodes[0].name.value)
        self.below: dict[GraphQLObjectType, list[Step]] = {}
        self.arguments = Arguments(self.nodes[0])


class Plans:
    """The execution plans of one GraphQL document."""

    def __init__(self) -> None:
        self.lookahead = Lookahead()
        self._roots: dict[tuple[object, ...], list[Step]] = {}
        self._steps = 0

    @property
    def size(self) -> int:
        """The number of steps and lookahead answers held, which fragments can make far larger than the document."""
        return self._steps + len(self.lookahead.answers)

    def root(
        self, executor: graphql.Executor[Any], kind: GraphQLObjectType, fields: GroupedFieldSet
    ) -> list[Step]:
        # Only `@skip` and `@include` let variables change what is selected.
        switches = [
            (name, value) for name, value in executor.variable_values.coerced.items() if type(value) is bool
        ]
        key = (id(executor.operation), *switches)
        if key not in self._roots:
            self._roots[key] = self._new_steps(executor.schema, kind, fields)
        return self._roots[key]

    def below(self, executor: graphql.Executor[Any], kind: GraphQLObjectType, step: Step) -> list[Step]:
        if kind not in step.below:
            step.below[kind] = self._new_steps(
                executor.schema, kind, executor.collect_subfields(kind, step.details)[0]
            )
        return step.below[kind]

    def _new_steps(
        self, schema: graphql.GraphQLSchema, kind: GraphQLObjectType, fields: GroupedFieldSet
    ) -> list[Step]:
        self._steps += 1 + len(fields)
        return [Step(schema, kind, key, details) for key, details in fields.items()]
