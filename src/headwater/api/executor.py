"""graphql-core's executor, spending the operation's budget as it goes."""

from inspect import isawaitable
from typing import Any

import graphql
from graphql.execution.collect_fields import GroupedFieldSet
from graphql.pyutils import Path

# Aliases could otherwise make one object as large as thousands.
FIELDS_PER_OBJECT = 32


class Executor(graphql.Executor[Any]):
    def execute_fields(
        self,
        parent_type: graphql.GraphQLObjectType,
        source_value: Any,
        path: Path | None,
        grouped_field_set: GroupedFieldSet,
        position_context: Any,
    ) -> Any:
        context = self.context_value
        context.spend(1 + len(grouped_field_set) // FIELDS_PER_OBJECT)
        if context.budget.crowding:
            return self._after_pause(parent_type, source_value, path, grouped_field_set, position_context)
        return super().execute_fields(parent_type, source_value, path, grouped_field_set, position_context)

    async def _after_pause(self, *arguments: Any) -> Any:
        await self.context_value.budget.pause()
        self.context_value.spend(0)
        result = super().execute_fields(*arguments)
        return await result if isawaitable(result) else result
