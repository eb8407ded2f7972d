"""The commands `query`, which runs GraphQL, and `schema`, which prints the schema."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.running import As, print_bytes, run_anywhere
from headwater.formats.text import decode_text, read_text
from headwater.importers.options import Encoding
from headwater.model.errors import HeadwaterError
from headwater.model.nesting import check_nesting
from headwater.model.syncs.tables import Json
from headwater.settings import load_settings


def query(
    document: Annotated[
        str, typer.Argument(metavar="QUERY|FILE|-", help="GraphQL text, a file, or - for stdin.")
    ],
    variables: Annotated[str | None, typer.Option(metavar="JSON", help="An object of variables.")] = None,
    operation: Annotated[str | None, typer.Option(metavar="NAME", help="Which of several to run.")] = None,
    acting_as: As = None,
    encoding: Encoding = None,
) -> None:
    """Run a GraphQL query or mutation, and print the response."""
    from headwater.calls.queries import run_graphql

    asked = _text_of(document, encoding), _variables(variables), operation
    response = run_anywhere(lambda backend: run_graphql(backend, *asked), acting_as)
    print_bytes(json.dumps(response, indent=2, ensure_ascii=False) + "\n")
    if "errors" in response:
        raise HeadwaterError(response["errors"][0]["message"])


def _text_of(document: str, encoding: str | None) -> str:
    if document == "-":
        return decode_text(sys.stdin.buffer.read(), "Standard input", encoding)
    return document if "{" in document else read_text(Path(document), encoding)


def _variables(text: str | None) -> dict[str, Json] | None:
    try:
        variables = json.loads(text or "null")
    except (ValueError, RecursionError) as error:
        raise HeadwaterError(
            f'--variables is not valid JSON: {error}. Write it as \'{{"key": "42"}}\'.'
        ) from None
    if not isinstance(variables, dict | None):
        raise HeadwaterError('--variables must be a JSON object. Write it as \'{"key": "42"}\'.')
    check_nesting(variables, "--variables", load_settings().max_json_depth)
    return variables


def schema(
    apollo: Annotated[
        bool, typer.Option("--apollo", help="Print Apollo's possibleTypes and typePolicies instead, as JSON.")
    ] = False,
    workspace: Annotated[
        bool, typer.Option("--workspace", help="Print the workspace file's JSON Schema instead, for editors.")
    ] = False,
    apollo_cache: Annotated[
        bool,
        typer.Option("--apollo-cache", help="Print a JavaScript module that makes Apollo's cache instead."),
    ] = False,
) -> None:
    """Print the GraphQL schema."""
    if workspace:
        from headwater.formats.workspace_schema import workspace_schema

        print_bytes(json.dumps(workspace_schema(), indent=2) + "\n")
        return
    from headwater.api.apollo import cache_module, cache_options
    from headwater.api.schema import print_schema

    if apollo_cache:
        print_bytes(cache_module())
        return
    print_bytes(json.dumps(cache_options(), indent=2) + "\n" if apollo else print_schema())
