"""Settings, each read from the environment variable of its name with HEADWATER_ in front."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from headwater.model.errors import HeadwaterError

# Even under a low limit on responses, a request may need to read much to give a small answer.
_LEAST_WORKING_BYTES = 2**28


def _origins(given: str | Iterable[str]) -> tuple[str, ...]:
    listed = given.replace(",", " ").split() if isinstance(given, str) else given
    origins = tuple(origin.lower().rstrip("/") for origin in listed)
    if wrong := next(
        (origin for origin in origins if not re.fullmatch(r"\*|[a-z][\w+.-]*://[^/*]+", origin)), None
    ):
        raise ValueError(f"{wrong!r} is not an origin such as https://app.example.com")
    return origins


def _words(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(given.split() if isinstance(given, str) else given)


class Settings(BaseSettings):
    """Headwater's configuration: where it stores its data, who may call it, and its limits.

    A field that is not passed is read from the environment variable of its name in capitals, with HEADWATER_ in
    front. An empty variable counts as unset. An instance cannot be changed.
    """

    # scripts/generate_docs.py writes docs/reference/settings.md from the fields' descriptions.
    model_config = SettingsConfigDict(env_prefix="HEADWATER_", env_ignore_empty=True, frozen=True)

    home: Path = Field(
        default_factory=lambda: user_data_path("headwater", appauthor=False),
        description="The folder that holds the embedded PostgreSQL, and the demo in `demo/`.",
    )
    database_url: str | None = Field(
        default=None,
        repr=False,
        description="A PostgreSQL 15 or later, with `pg_trgm` available, to use instead of the embedded one.",
    )
    database_schema: str = Field(
        default="headwater",
        pattern=r"^[a-z_][a-z0-9_]{0,62}$",
        description="The one schema that Headwater uses in that database. The demo takes `headwater_demo`.",
    )
    postgres_bin: Path | None = Field(
        default=None, description="The folder of the PostgreSQL programs that the embedded server runs."
    )
    pool_size: PositiveInt = Field(
        default=10,
        description="The connections that a command or a worker keeps to each database server. Writers get "
        "half of them at most. A command uses at least 2, and a worker with its write process "
        "4.",
    )
    write_process: bool = Field(
        default=sys.platform != "win32", description="Whether each worker runs its writes in a child process."
    )
    lock_wait_seconds: PositiveFloat = Field(
        default=600,
        description="How long a command, a schedule or a sync in the background waits for other writers.",
    )
    pooler: bool = Field(
        default=False,
        description="Whether the database's URLs lead to a pooler in transaction mode, such as PgBouncer. "
        "It turns prepared statements off.",
    )
    replica_urls: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)] = Field(
        default=(),
        repr=False,
        description="The URLs of streaming replicas to read from, separated by spaces.",
    )
    replica_wait_seconds: float = Field(
        default=0.1, ge=0, description="How long a read waits for a replica to catch up."
    )
    max_running_requests: PositiveInt = Field(
        default=256, description="The requests that one worker admits at once."
    )
    log_level: Literal["info", "warning", "error"] = Field(
        default="warning",
        description="What a server logs: `info`, `warning` or `error`. `info` adds a line for every "
        "request, and `error` leaves out the lines for 5xx answers.",
    )
    metrics_token: SecretStr | None = Field(
        default=None, description="A secret of 16 characters or more that opens `/metrics` and nothing else."
    )

    require_token: bool = Field(
        default=False,
        description="Whether every request needs a token from the start, so that a local one is never the "
        "owner's.",
    )
    cors_origins: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_origins)] = Field(
        default=(),
        description="The web origins whose pages may call the API, separated by commas, or `*`. Until the "
        "first token is made, a page on a listed origin acts as the owner; `*` does not allow "
        "that.",
    )
    jwt_issuer: str | None = Field(
        default=None, description="The `iss` of the JWTs to accept. Set it together with the audience."
    )
    jwt_audience: str | None = Field(
        default=None,
        validate_default=True,
        description="The `aud` of the JWTs to accept. Set it together with the issuer.",
    )
    jwt_jwks_url: str | None = Field(
        default=None,
        description="The URL of the keys that sign JWTs. If unset, it is taken from the issuer's OpenID "
        "configuration.",
    )
    jwt_principal_claim: str = Field(
        default="sub",
        description="The JWT claim that names the principal. Groups' `members` match these names, so choose "
        "a claim that users cannot edit.",
    )
    jwt_groups_claim: str = Field(
        default="groups",
        description="The JWT claim that lists further groups, by name. A dotted path such as "
        "`realm_access.roles` works.",
    )
    jwt_admin_group: str | None = Field(
        default=None, description="The group that makes an administrator of a JWT that claims it."
    )

    max_body_bytes: PositiveInt = Field(
        default=32 * 2**20,
        description="The size of a request's body, before and after gzip or deflate. A larger one gets 413. "
        "Files given to commands are not bound by it.",
    )
    max_call_bytes: PositiveInt = Field(
        default=256 * 2**20,
        description="The size of the SQL, the project or the catalog that a command sends through a server. "
        "The server holds it in memory.",
    )
    max_upload_bytes: PositiveInt = Field(
        default=16 * 2**30,
        description="The size of the files or rows that a command sends through a server. The server keeps them "
        "in its temporary folder until the command ends.",
    )
    # Deeper values could be read, but not written to the database or to a response.
    max_json_depth: int = Field(
        default=100,
        ge=10,
        le=200,
        description="The nesting of a JSON body, of variables and of a literal argument.",
    )
    max_json_values: PositiveInt = Field(
        default=2_500_000, description="The values in a JSON body. Parsed, each takes up to 200 bytes."
    )
    max_batch_events: PositiveInt = Field(
        default=100_000, description="The OpenLineage events in one request."
    )
    max_query_depth: int = Field(
        default=30,
        ge=1,
        le=100,
        description="The nesting of a query's fields, through fragments. Introspection's `ofType` is not "
        "counted.",
    )
    max_query_tokens: PositiveInt = Field(
        default=20_000,
        description="The tokens of a GraphQL document, and separately its comments. The document may have "
        "100 characters for each token allowed.",
    )
    max_batch_operations: PositiveInt = Field(
        default=50, description="The GraphQL operations in one HTTP request."
    )
    max_response_objects: PositiveInt = Field(
        default=500_000,
        description="The objects in one response. An object counts once more for each 32 fields.",
    )
    max_response_bytes: PositiveInt = Field(
        default=256 * 2**20,
        description="The size of a response, before compression. The operations of a batch share it.",
    )
    request_seconds: PositiveFloat = Field(
        default=30,
        description="The time for one operation, and for an HTTP request until its response starts. Such a "
        "request gets 503 a second later.",
    )
    command_seconds: PositiveFloat = Field(
        default=300,
        description="The time for a question or a review that a command sends through a server. "
        "Syncs and imports have no limit.",
    )
    max_page_size: PositiveInt = Field(
        default=1000,
        description="The largest `first` of a paged list, and the most entries in `keys`, `in` or `ids`.",
    )
    max_scanned_objects: PositiveInt = Field(
        default=20_000,
        description="The objects of one list that are filtered or sorted by a property without an index.",
    )
    max_scanned_rows: PositiveInt = Field(
        default=100_000,
        description="The rows of one version that are compared to filter or sort it, not counting those that "
        "plainly fail a condition.",
    )
    max_lineage_nodes: PositiveInt = Field(
        default=50_000,
        description="The largest `limit` of a walk. `impact` pages through any number of assets.",
    )
    sql_seconds: PositiveFloat = Field(
        default=10,
        description="The time for analysing one SQL statement. A slower one becomes a problem, and the rest "
        "of the script still counts.",
    )
    sql_memory_bytes: PositiveInt = Field(
        default=512 * 2**20,
        description="The memory that a server may use to analyse one request's SQL, or to parse a form. "
        "A command has no limit, unless it works through a server and is no administrator's.",
    )
    sql_workers: PositiveInt | None = Field(
        default=None,
        description="The processes in which large SQL files are analysed outside a server. Unset, a command "
        "uses one for each core, and `headwater.connect` none but its own.",
    )
    replay_seconds: PositiveFloat = Field(
        default=20,
        description="The time in which one request may replay SQL for `inputRows`, loading included. What is left "
        "is UNAVAILABLE.",
    )
    replay_memory_bytes: int = Field(
        default=2 * 2**30,
        ge=2**28,
        description="The memory of a process that replays SQL and keeps the rows that it has loaded. Each worker "
        "has up to two.",
    )
    replay_max_rows: PositiveInt = Field(
        default=5_000_000, description="The most input rows that are loaded for replaying one dataset's SQL."
    )
    event_backlog_bytes: PositiveInt = Field(
        default=256 * 2**20,
        description="The size of the OpenLineage events that may wait to be stored. Past it, senders get "
        "503.",
    )
    sqlflow_relation_limit: PositiveInt = Field(
        default=2000,
        description="The relationships in an answer of SQLFlow's graph operation. Past it, the answer is a "
        "summary.",
    )

    max_source_pages: PositiveInt = Field(
        default=100_000, description="The pages that one sync reads from an HTTP source."
    )
    run_schedules: bool = Field(default=True, description="Whether this instance runs schedules.")
    schedule_seconds: PositiveFloat = Field(
        default=5,
        description="How often a server looks for due schedules, for syncs whose process has died, and for "
        "webhooks to tell.",
    )
    send_webhooks: bool = Field(default=True, description="Whether this instance sends webhooks' messages.")
    webhook_keep_days: float = Field(
        default=30,
        ge=0,
        le=36_500,
        description="For how many days a webhook's delivery is kept after it ends.",
    )
    keep_versions: PositiveInt = Field(
        default=3,
        description="How many of a dataset's newest versions `headwater prune` keeps the rows of, without "
        "`--keep-versions`.",
    )
    keep_days: float = Field(
        default=30,
        ge=0,
        description="For how many days `headwater prune` keeps the rows of a version that was replaced, "
        "without `--keep-days`.",
    )

    persisted_query_bytes: PositiveInt = Field(
        default=8 * 2**20, description="The size of the persisted queries that one worker keeps."
    )
    max_socket_operations: PositiveInt = Field(
        default=100, description="The operations that may be open on one WebSocket."
    )
    max_waiting_events: PositiveInt = Field(
        default=10_000, description="The events that one subscription may fall behind by."
    )
    listen_url: str | None = Field(
        default=None,
        repr=False,
        description="A direct URL of the database, for each worker's one listening connection. If unset, "
        "the database's URL is used. Set it behind a pooler in transaction mode, which cannot "
        "carry LISTEN: subscriptions otherwise hear nothing.",
    )

    @property
    def working_bytes(self) -> int:
        """The memory that one request may take for what it reads, and again for building its response."""
        return max(self.max_response_bytes * 3 // 2, _LEAST_WORKING_BYTES)

    @field_validator("metrics_token")
    @classmethod
    def _is_hard_to_guess(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and len(token) < 16:
            raise ValueError("it must have at least 16 characters")
        return token

    @field_validator("jwt_audience")
    @classmethod
    def _goes_with_issuer(cls, audience: str | None, info: ValidationInfo) -> str | None:
        if (audience is None) != (info.data.get("jwt_issuer") is None):
            raise ValueError("it and HEADWATER_JWT_ISSUER must be set together")
        return audience


def load_settings() -> Settings:
    """Read the settings from the environment. A HeadwaterError names each variable whose value is invalid."""
    try:
        return Settings()
    except ValidationError as error:
        faults = (
            f"HEADWATER_{str(e['loc'][0]).upper()}: {e['msg'].removeprefix('Value error, ')}."
            for e in error.errors()
        )
        raise HeadwaterError(f"{' '.join(faults)} Correct it or unset it.") from None
