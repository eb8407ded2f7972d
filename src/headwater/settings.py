"""Settings, each read from the environment variable of its name with HEADWATER_ in front."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from headwater.model.errors import HeadwaterError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HEADWATER_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("headwater", appauthor=False))
    database_url: str | None = Field(default=None, repr=False)
    database_schema: str = Field(default="headwater", pattern=r"^[a-z_][a-z0-9_]{0,62}$")
    postgres_bin: Path | None = None
    pool_size: PositiveInt = 10

    max_body_bytes: PositiveInt = 32 * 2**20
    # Deeper values could be read, but not written to the database or to a response.
    max_json_depth: int = Field(default=100, ge=10, le=200)
    max_query_depth: int = Field(default=30, ge=1, le=100)
    max_query_tokens: PositiveInt = 20_000
    max_batch_operations: PositiveInt = 50
    max_response_objects: PositiveInt = 500_000
    request_seconds: PositiveFloat = 30
    max_page_size: PositiveInt = 1000
    max_lineage_nodes: PositiveInt = 50_000
    sql_seconds: PositiveFloat = 10


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"HEADWATER_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        raise HeadwaterError(f"{' '.join(faults)} Correct it or unset it.") from None
