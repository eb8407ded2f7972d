"""The rows behind a value, and the fields that ask for them."""

from collections.abc import Awaitable
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.connections import RowConnection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, attribute, field
from headwater.api.scalars import Json
from headwater.model import records
from headwater.model.objects.values import Decision
from headwater.model.provenance import answers
from headwater.model.provenance.graphs import RowRole
from headwater.model.provenance.replays import Replay
from headwater.reading.loader_group import Listing

Roots = Annotated[bool, argument("Go on to the root datasets. With false, stop one stored dataset up.")]
OneColumn = Annotated[str | None, argument("Only for this cell. The default is all that the caller may see.")]


@strawberry.type(description="The rows of one dataset that play one part in a value.")
class InputRows:
    dataset: refs.Dataset = attribute("The dataset.")
    version: refs.DatasetVersion | None = attribute("The version that was read, if it had one.")
    role: RowRole = attribute("What the rows do. One that contributes is not listed again as context.")
    held: bool = attribute(
        "Whether a replay found the rows. If not, `rows` is empty, and only `sql` can find them."
    )
    absent: bool = attribute(
        "Whether the value depends on the dataset having no match: it is the other side of NOT EXISTS, NOT IN, ALL or "
        "EXCEPT, or none of its rows took part."
    )

    @field(RowConnection, "The rows, in the order in which they were stored.")
    @staticmethod
    def rows(
        inputs: Parent[answers.InputRows], info: Info, first: First = 100, after: After = None
    ) -> Listing[records.Row]:
        return info.context.reader.provenance.listed(inputs, first, after)

    @field(
        str | None,
        "A SELECT in the dialect of the dataset's SQL that finds these rows in the database, as it is when it is run. "
        "Null where that SQL is hidden from the caller or cannot be followed, or where only `absent` counts.",
    )
    @staticmethod
    def sql(inputs: Parent[answers.InputRows], info: Info) -> Awaitable[str | None]:
        return info.context.reader.provenance.select_of(inputs)


@strawberry.type(description="The replay of one dataset's SQL, on the way from a value to its inputs.")
class ReplayStep:
    dataset: refs.Dataset = attribute("The dataset.")
    version: refs.DatasetVersion | None = attribute(
        "The version that wrote the rows. Null where they are not stored."
    )
    replay: Replay = attribute("Whether its SQL gave those rows again.")
    reason: str | None = attribute("Why not, or what else to know.")
    column: str | None = attribute(
        "The first column that differs. Null where none does, or a whole row is missing."
    )
    stored: Json | None = attribute("That column's stored cell.")
    recomputed: Json | None = attribute("What the SQL gave in its place.")


@strawberry.type(description="The rows behind a value, found by running its SQL again on the stored inputs.")
class RowProvenance:
    replay: Replay = attribute("The worst outcome among `steps`: DIFFERS, then UNAVAILABLE.")
    reason: str | None = attribute(
        "What differs, or why there was no replay. For VERIFIED, anything else to know."
    )
    stored: Json | None = attribute(
        "The stored cell as it was written, or all cells if no column was asked for."
    )
    recomputed: Json | None = attribute(
        "What the SQL gave for `stored`. Null where it was not run, or has no such row."
    )
    inputs: list[InputRows] = attribute(
        "Those that contribute first. Where the way ends early, the last rows reached."
    )
    complete: bool = attribute(
        "False if a step differs, or the way ends before the roots or the one step that was asked for."
    )
    steps: list[ReplayStep] = attribute("Each stored dataset on the way, from the value upstream.")
    restricted: int = attribute("How many datasets on the way are hidden from the caller.")


def of_property_field() -> Any:
    def resolve(
        decision: Parent[Decision], info: Info, roots: Roots = True
    ) -> Awaitable[answers.RowProvenance]:
        return info.context.reader.provenance.of_value(decision, roots)

    return field(RowProvenance, "The rows that the value was computed from, in the versions that made it.")(
        resolve
    )


def of_row_field() -> Any:
    def resolve(
        row: Parent[records.Row], info: Info, column: OneColumn = None, roots: Roots = True
    ) -> Awaitable[answers.RowProvenance]:
        return info.context.reader.provenance.of_row(row, column, roots)

    return field(RowProvenance, "The rows that it was computed from, in the versions that made it.")(resolve)


def of_key_field() -> Any:
    def resolve(
        dataset: Parent[records.Asset],
        info: Info,
        key: Annotated[
            Json, argument('The cells that tell the row from the others, such as {"customer_id": 1001}.')
        ],
        column: OneColumn = None,
        roots: Roots = True,
    ) -> Awaitable[answers.RowProvenance]:
        return info.context.reader.provenance.of_key(dataset, key, column, roots)

    return field(
        RowProvenance,
        "The rows behind one of its rows. Where Headwater lacks them, the SELECTs that find them in the database.",
    )(resolve)
