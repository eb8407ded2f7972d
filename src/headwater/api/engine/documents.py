"""Parsing and validating a query's text, within the limits."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import graphql
from graphql import DocumentNode, GraphQLError
from graphql.language import ast

from headwater.api.engine.plans import Plans
from headwater.model.errors import LimitError, shortened
from headwater.model.lru import LruCache
from headwater.model.nesting import too_deep
from headwater.model.syncs.tables import Json
from headwater.settings import Settings

# Longer documents are mostly rows written inline, which do not come twice.
_CACHED_LENGTH = 20_000
# A parsed document takes a few hundred times the memory of its text.
_CACHED_CHARACTERS = 500_000
# One string is one token, and reading a huge one takes seconds.
_CHARACTERS_PER_TOKEN = 100


class RequestError(Exception):
    """The operation cannot start, so its response has no `data`."""

    def __init__(self, code: str, *errors: GraphQLError) -> None:
        super().__init__(errors[0].message)
        self.code = code
        self.response: dict[str, Json] = {"errors": [formatted(error, code) for error in errors]}


def formatted(error: GraphQLError, code: str) -> dict[str, Json]:
    """An error as the response holds it, with its code and a message of bounded length."""
    return {**error.formatted, "message": shortened(error.message), "extensions": {"code": code}}


class _Source(NamedTuple):
    """A query's text with the limits that it is checked against, which together are its key in the cache."""

    query: str
    tokens: int
    depth: int
    json_depth: int


def _source(query: str, settings: Settings) -> _Source:
    return _Source(query, settings.max_query_tokens, settings.max_query_depth, settings.max_json_depth)


@dataclass(slots=True)
class Checked:
    """A valid document, the length of its text, and its plans."""

    document: DocumentNode
    length: int
    plans: Plans = field(default_factory=Plans)

    def trim(self) -> None:
        """Forget plans that have outgrown the text, which is all that the cache counts."""
        if self.plans.size > self.length:
            self.plans = Plans()


class Documents:
    """Checks documents against one schema, and remembers the valid ones. Threads may share it."""

    def __init__(self, schema: graphql.GraphQLSchema) -> None:
        self._schema = schema
        self._valid: LruCache[Checked] = LruCache(_CACHED_CHARACTERS)

    def known(self, query: str, settings: Settings) -> Checked | None:
        """The checked document for a query, if it is in the cache."""
        return self._valid.get(_source(query, settings))

    def check(self, query: str, settings: Settings) -> Checked:
        """Parse and validate a query, or take it from the cache. Raises RequestError."""
        if checked := self.known(query, settings):
            return checked
        source = _source(query, settings)
        try:
            document = _parse(source)
        except LimitError as error:
            raise RequestError(error.code, GraphQLError(str(error))) from None
        self._check_operation_types(document)
        if errors := graphql.validate(self._schema, document):
            if errors[-1].message == "Validation aborted.":
                message = "The query repeats too many fields or fragments to be checked. Ask for each once."
                raise RequestError(LimitError.code, GraphQLError(message))
            raise RequestError("GRAPHQL_VALIDATION_FAILED", *errors)
        checked = Checked(document, len(query))
        if len(query) <= _CACHED_LENGTH:
            self._valid.put(source, checked, len(query))
        return checked

    def _check_operation_types(self, document: DocumentNode) -> None:
        """Refuse a type of operation that the schema lacks. Validation would too, without saying where to send it."""
        for node in document.definitions:
            if isinstance(node, ast.OperationDefinitionNode) and not self._schema.get_root_type(
                node.operation
            ):
                message = f"This endpoint only answers queries. Send a {node.operation.value} to /graphql."
                raise RequestError("GRAPHQL_VALIDATION_FAILED", GraphQLError(message, node))


def _parse(source: _Source) -> DocumentNode:
    if len(source.query) > (longest := source.tokens * _CHARACTERS_PER_TOKEN):
        raise LimitError(
            f"The query has more than {longest:,} characters. "
            "Pass large values as variables, or raise HEADWATER_MAX_QUERY_TOKENS."
        )
    query_too_deep = LimitError(
        f"The query nests more than {source.depth} levels deep. "
        "Walk with `lineage` instead, or raise HEADWATER_MAX_QUERY_DEPTH."
    )
    try:
        document = graphql.parse(source.query, max_lexical_tokens=source.tokens, max_comments=source.tokens)
        depth = _Depths(document, source.json_depth).deepest()
    except GraphQLError as error:
        if "Document contains more than" in error.message:
            raise LimitError(
                f"The query has more than {source.tokens:,} tokens. "
                "Pass large values as variables, or raise HEADWATER_MAX_QUERY_TOKENS."
            ) from None
        if "too deeply" in error.message:
            raise query_too_deep from None
        raise RequestError("GRAPHQL_PARSE_FAILED", error) from None
    except RecursionError:
        raise query_too_deep from None
    if depth > source.depth:
        raise query_too_deep
    return document


class _Depths:
    """Measures how deeply a document nests. Each fragment is measured once, however often it is spread."""

    def __init__(self, document: DocumentNode, json_depth: int) -> None:
        self._definitions = [
            definition
            for definition in document.definitions
            if isinstance(definition, ast.ExecutableDefinitionNode)
        ]
        self._fragments = {
            definition.name.value: definition
            for definition in self._definitions
            if isinstance(definition, ast.FragmentDefinitionNode)
        }
        self._measured: dict[str, int] = {}
        self._json_depth = json_depth

    def deepest(self) -> int:
        for definition in self._definitions:
            self._check_values([variable.default_value for variable in definition.variable_definitions or ()])
        return max((self._of(definition.selection_set) for definition in self._definitions), default=0)

    def _of(self, selections: ast.SelectionSetNode | None) -> int:
        return max(map(self._of_one, selections.selections), default=0) if selections else 0

    def _of_one(self, selection: ast.SelectionNode) -> int:
        if isinstance(selection, ast.InlineFragmentNode):
            return self._of(selection.selection_set)
        if isinstance(selection, ast.FragmentSpreadNode):
            name = selection.name.value
            if name not in self._measured and name in self._fragments:
                # A cycle ends here, and validation reports it.
                self._measured[name] = 0
                self._measured[name] = self._of(self._fragments[name].selection_set)
            return self._measured.get(name, 0)
        assert isinstance(selection, ast.FieldNode)
        self._check_values([argument.value for argument in selection.arguments or ()])
        # Tools' introspection goes deep along `ofType`, and must work under any limit.
        return (selection.name.value != "ofType") + self._of(selection.selection_set)

    def _check_values(self, level: list[ast.ValueNode | None]) -> None:
        for _ in range(self._json_depth + 1):
            level = [inner for outer in level for inner in _inside(outer)]
            if not level:
                return
        raise too_deep("An argument", self._json_depth)


def _inside(value: ast.ValueNode | None) -> Iterator[ast.ValueNode]:
    if isinstance(value, ast.ListValueNode):
        yield from value.values
    elif isinstance(value, ast.ObjectValueNode):
        yield from (member.value for member in value.fields)
