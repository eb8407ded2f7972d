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

# A small answer can take much reading.
_LEAST_WORKING_BYTES = 2**28


def _origins(given: str | Iterable[str]) -> tuple[str, ...]:
    listed = given.replace(",", " ").split() if isinstance(given, str) else given
    origins = tuple(origin.lower().rstrip("/") for origin in listed)
    if wrong := next(
        (each for each in origins if not re.fullmatch(r"\*|[a-z][\w+.-]*://[^/*]+", each)), None
    ):
        raise ValueError(f"{wrong!r} is not an origin such as https://app.example.com")
    return origins


def _words(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(given.split() if isinstance(given, str) else given)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HEADWATER_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("headwater", appauthor=False))
    database_url: str | None = Field(default=None, repr=False)
    database_schema: str = Field(default="headwater", pattern=r"^[a-z_][a-z0-9_]{0,62}$")
    postgres_bin: Path | None = None
    pool_size: PositiveInt = 10
    write_process: bool = sys.platform != "win32"
    lock_wait_seconds: PositiveFloat = 600
    # A pooler in transaction mode, such as PgBouncer, stands before the database.
    pooler: bool = False
    replica_urls: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)] = Field(
        default=(), repr=False
    )
    replica_wait_seconds: float = Field(default=0.1, ge=0)
    max_running_requests: PositiveInt = 256
    log_level: Literal["info", "warning", "error"] = "warning"
    metrics_token: SecretStr | None = None

    require_token: bool = False
    cors_origins: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_origins)] = ()
    jwt_issuer: str | None = None
    jwt_audience: str | None = Field(default=None, validate_default=True)
    jwt_jwks_url: str | None = None
    jwt_principal_claim: str = "sub"
    jwt_groups_claim: str = "groups"
    jwt_admin_group: str | None = None

    max_body_bytes: PositiveInt = 32 * 2**20
    # Deeper values could be read, but not written to the database or to a response.
    max_json_depth: int = Field(default=100, ge=10, le=200)
    max_json_values: PositiveInt = 2_500_000
    max_batch_events: PositiveInt = 100_000
    max_query_depth: int = Field(default=30, ge=1, le=100)
    max_query_tokens: PositiveInt = 20_000
    max_batch_operations: PositiveInt = 50
    max_response_objects: PositiveInt = 500_000
    max_response_bytes: PositiveInt = 256 * 2**20
    request_seconds: PositiveFloat = 30
    max_page_size: PositiveInt = 1000
    max_lineage_nodes: PositiveInt = 50_000
    sql_seconds: PositiveFloat = 10
    sql_memory_bytes: PositiveInt = 512 * 2**20
    event_backlog_bytes: PositiveInt = 256 * 2**20
    sqlflow_relation_limit: PositiveInt = 2000

    max_source_pages: PositiveInt = 100_000
    run_schedules: bool = True
    schedule_seconds: PositiveFloat = 5
    keep_versions: PositiveInt = 3
    keep_days: float = Field(default=30, ge=0)

    persisted_query_bytes: PositiveInt = 8 * 2**20
    max_socket_operations: PositiveInt = 100
    max_waiting_events: PositiveInt = 10_000
    # A pooler that hands connections around between transactions cannot carry LISTEN.
    listen_url: str | None = Field(default=None, repr=False)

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
    try:
        return Settings()
    except ValidationError as error:
        faults = (
            f"HEADWATER_{str(e['loc'][0]).upper()}: {e['msg'].removeprefix('Value error, ')}."
            for e in error.errors()
        )
        raise HeadwaterError(f"{' '.join(faults)} Correct it or unset it.") from None
