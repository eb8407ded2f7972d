"""Logs as one JSON object a line on standard error, each with the id of the request that it arose in."""

import logging
from contextvars import ContextVar
from datetime import UTC, datetime

from headwater.store.db.database import dump_json

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "message": record.getMessage().encode(errors="backslashreplace").decode(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["exception"] = (
                self.formatException(record.exc_info).encode(errors="backslashreplace").decode()
            )
        return dump_json(entry).decode()


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    # Other libraries stay at warnings: httpx would log the URLs of sources, which can hold secrets.
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("headwater").setLevel(level.upper())
