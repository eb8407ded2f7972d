"""Reviewing a change to a script or a column."""

from collections.abc import Awaitable
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.catalog.owners import Owner
from headwater.api.context import Info
from headwater.api.fields import argument, attribute, field
from headwater.api.lineage.sql import Span
from headwater.formats.review.markdown import markdown
from headwater.model import records
from headwater.model.catalog.names import AssetKind
from headwater.model.review import results as model
from headwater.model.review.results import ChangeKind, Outcome, Verdict

strawberry.enum(
    Verdict,
    description="SAFE: nothing breaks, no row or value changes, and only what was edited gains or loses columns. "
    "CHANGES: nothing breaks, but more may change. UNKNOWN: nothing is known to break, but a part could not be "
    "followed, or is hidden from the caller. BREAKS: something fails.",
)
strawberry.enum(
    Outcome,
    description="The first that holds. BREAKS: its own definition fails. BLOCKED: something that it reads fails. "
    "UNKNOWN: it could not be told. ROWS: which rows it has may change. VALUES: some columns' values may. "
    "SCHEMA: it only gains, loses or renames columns.",
)
strawberry.enum(
    ChangeKind,
    description="What an edit does. EXPRESSION: a column is computed in another way. ROWS: the inputs, joins, "
    "filters or grouping differ.",
)


@strawberry.type(description="One thing that was edited.")
class Change:
    dataset: str = attribute("The name of the dataset or routine.")
    column: str | None = attribute("The column, by its old name. Null if it is about the whole dataset.")
    kind: ChangeKind = attribute("What was done.")
    before: str | None = attribute("The name, type, expression, order or clauses as they were.")
    after: str | None = attribute("The same, as they would be.")
    file: str | None = attribute("The script's origin.")
    span: Span | None = attribute("Where it is in the new SQL.")


@strawberry.type(description="What a change does to one asset.")
class Consequence:
    dataset: str = attribute(
        "The asset's name, whatever its kind. SQL that writes nothing goes by its origin."
    )
    asset: refs.Asset | None = attribute("The stored asset. Null if there is none yet.")
    outcome: Outcome = attribute("The worst that happens to it.")
    columns: list[str] = attribute(
        "Its columns or properties that may change, come or go. If it breaks, the names that no longer bind."
    )
    reason: str = attribute("Why, in a sentence or two.")
    file: str | None = attribute("The origin of its definition, if the caller may read that.")
    span: Span | None = attribute("Where in the script. For a dbt model, a view or a job: in its own SQL.")
    is_edited: bool = attribute("Whether its own definition is part of the change.")
    owners: list[Owner] = attribute("The asset's owners.")

    @field(AssetKind, "The asset's kind.")
    @staticmethod
    def kind(consequence: Parent[model.Consequence]) -> AssetKind:
        return consequence.subject.kind

    @field(str, "The asset's namespace.")
    @staticmethod
    def namespace(consequence: Parent[model.Consequence]) -> str:
        return consequence.subject.namespace

    @field(
        str | None,
        "The name of the input through which the change reaches it. Null if its own edit is the cause, or that "
        "input is hidden from the caller.",
    )
    @staticmethod
    def via(consequence: Parent[model.Consequence]) -> str | None:
        return consequence.via.name if consequence.via else None


@strawberry.type(description="Marked data that would reach a place where it is not now.")
class NewMarking:
    marking: str = attribute("The marking.")
    dataset: str = attribute("The name of the asset that it would reach, whatever its kind.")
    columns: list[str] = attribute("The columns or properties that would get it. Empty for a dashboard.")


@strawberry.type(description="What a change would do. Nothing is stored or run.")
class Review:
    verdict: Verdict = attribute("The whole in one word.")
    changes: list[Change] = attribute("What was edited.")
    consequences: list[Consequence] = attribute("The worst first. What is untouched is not listed.")
    restricted: int = attribute("How many affected assets are hidden from the caller.")
    owners: list[Owner] = attribute("Whom to tell: the owners of all the consequences, in order of name.")
    new_markings: list[NewMarking] = attribute("Where marked data would newly arrive.")
    notices: list[str] = attribute("What the review did not look at.")

    @field(str, "The review as a comment for a pull request, short at any size.", "markdown")
    @staticmethod
    def as_markdown(review: Parent[model.Review]) -> str:
        return markdown(review)


def what_if(
    column: Parent[records.Column],
    info: Info,
    change: Annotated[
        ChangeKind,
        argument(
            "EXPRESSION changes the column's values, and ROWS the dataset's rows. ADD appends another column."
        ),
    ],
    to: Annotated[
        str | None,
        argument(
            "RENAME and ADD need a name, and RETYPE a type. REORDER moves the column in front of this one, or "
            "else to the end. With EXPRESSION it is only shown."
        ),
    ] = None,
) -> Awaitable[model.Review]:
    return info.context.reader.reviews.what_if(column, change, to)


@strawberry.type
class ReviewQuery:
    @field(Review, "What would happen if this SQL replaced what its origin last said. Stores nothing.")
    @staticmethod
    def review_sql(
        info: Info,
        sql: Annotated[str, argument("The whole new script.")],
        origin: Annotated[str, argument("As in `importSql`. With an unknown origin, all of the SQL is new.")],
        dialect: Annotated[str | None, argument("The default is that of the stored script.")] = None,
        namespace: Annotated[
            str | None, argument("The default is that of the stored script, or else `default`.")
        ] = None,
    ) -> Awaitable[model.Review]:
        return info.context.reader.reviews.of_sql(sql, origin, dialect, namespace)
