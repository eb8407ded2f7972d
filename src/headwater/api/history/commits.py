"""Commits, and their log."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.access.viewer import Principal
from headwater.api.connections import CommitConnection, ValueChangeConnection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, attribute, field
from headwater.api.node import Node
from headwater.api.scalars import Json
from headwater.model.objects import ontology
from headwater.model.objects.ontology import CommitKind
from headwater.reading.history.changes import History
from headwater.reading.loader_group import Listing

This = Parent[ontology.Commit]


@strawberry.type(description="The application action behind a commit.")
class ActionRun:
    action: str = attribute("Its name.")
    run: str | None = attribute("The application's id for this run of it.")


@strawberry.type(description="One write of edits or telemetry.")
class Commit(Node):
    committed_at: datetime = attribute("When it was made.")
    requested_by: Principal | None = attribute("The authenticated principal that made it.")
    action: ActionRun | None = attribute("The action that it was made for. Null too where that is hidden.")
    kind: CommitKind | None = attribute(
        "What it asked for. Null where an earlier release left no trace of that."
    )

    @field(
        refs.Object | None,
        "The object that it was made on, even if deleted. Null for a sync's points.",
        "object",
    )
    @staticmethod
    def subject(commit: This, info: Info) -> Awaitable[ontology.Object | None]:
        return info.context.reader.commits.subject(commit)

    @field(list[str], "The properties or the link that it names, whether or not their values changed.")
    @staticmethod
    def properties(commit: This, info: Info) -> Awaitable[list[str]]:
        return info.context.reader.commits.names(commit)

    @field(
        Json,
        "The values that it gave, by property, without those that need a clearance that the caller lacks.",
    )
    @staticmethod
    def values(commit: This, info: Info) -> Awaitable[object]:
        return info.context.reader.commits.values(commit)

    @field(
        ValueChangeConnection,
        "What it changed in its object. Empty and not `complete` where that is unknown.",
    )
    @staticmethod
    def changes(commit: This, info: Info, first: First = 100, after: After = None) -> Awaitable[History]:
        return info.context.reader.commits.changes(commit, first, after)


@strawberry.type
class CommitQuery:
    @field(CommitConnection, "The audit log of edits and telemetry, newest first.")
    @staticmethod
    def commits(
        info: Info,
        type: Annotated[str | None, argument("Only those on objects of the type with this name.")] = None,
        key: Annotated[
            str | None, argument("Only those on the object of that type with this primary key.")
        ] = None,
        by: Annotated[str | None, argument("Only those of the principal with this name.")] = None,
        since: Annotated[datetime | None, argument("Only those made at this time or later.")] = None,
        first: First = 100,
        after: After = None,
    ) -> Awaitable[Listing[ontology.Commit]]:
        return info.context.reader.commits.listed(type, key, by, since, first, after)
