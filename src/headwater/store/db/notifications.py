"""Telling every process of a change, through LISTEN and NOTIFY. A notification holds ids and nothing else.

Triggers announce versions and lineage (migrations/0009_events.sql), and `history/changed_objects.py` objects.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Any, NamedTuple

import asyncpg

from headwater.postgres_client import connect
from headwater.store.db.database import Transaction

_log = logging.getLogger("headwater")

# A notification holds 8,000 bytes.
_MOST_PROPERTIES = 300
_CHECK_SECONDS = 15
_FAILURES = (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError)


class NotificationTopic(StrEnum):
    """What kind of change a notification is about, which gives its ids their meaning."""

    VERSION = "version"
    """`asset_id` is a dataset, and `subject_id` its version."""
    DERIVATION = "derivation"
    """`asset_id` and `subject_id` are both the derivation's target."""
    EDGE = "edge"
    """`asset_id` is the edge's source, and `subject_id` its target."""
    PROJECTION = "projection"
    """`asset_id` is an object type, and `subject_id` the projection's run.

    `details` are the moment, and the run's place among those of the type at that moment, from 0.
    """
    EDIT = "edit"
    """`asset_id` is an object type, and `subject_id` an object that an edit changed. `details` are the moment."""
    LINK = "link"
    """`asset_id` is an object type that changed with no run of its own, as through links. `details` are as for EDIT."""


class Notification(NamedTuple):
    topic: NotificationTopic
    asset_id: int
    subject_id: int
    details: tuple[int, ...]


async def announce_object(
    tx: Transaction, topic: NotificationTopic, type_id: int, key: str, details: Sequence[int]
) -> None:
    """Send a notification about an object, which is delivered when the transaction commits.

    It stays for programs that call it. Headwater's own writes announce their moment.
    """
    await tx.execute(
        """SELECT pg_notify(current_schema(), concat_ws(' ', $1::text, type_id, id, $4::text))
        FROM object WHERE type_id = $2 AND key = $3""",
        *(topic, type_id, key, " ".join(map(str, details[:_MOST_PROPERTIES]))),
    )


async def listen(
    url: str, channel: str, on_event: Callable[[Notification], None], on_state: Callable[[bool], None]
) -> None:
    """Pass each notification to `on_event` until cancelled, and reconnect whenever the connection is lost.

    `on_state` is called with True when listening starts, and with False when it stops or fails to start.
    """

    def receive(_connection: Any, _pid: int, _channel: str, payload: Any) -> None:
        # A later release, or another program on this channel, may send what this one does not know.
        with suppress(ValueError):
            topic, asset_id, subject_id, *details = payload.split()
            on_event(
                Notification(
                    NotificationTopic(topic), int(asset_id), int(subject_id), tuple(map(int, details))
                )
            )

    pause = 0.1
    while True:
        try:
            connection = await connect(
                url, timeout=10, server_settings={"application_name": "headwater listener"}
            )
            try:
                await connection.add_listener(channel, receive)
                on_state(True)
                pause = 0.1
                await _until_lost(connection)
            finally:
                connection.terminate()
        except _FAILURES as error:
            # A malformed URL's error can quote a part of the password.
            cause = "the URL is malformed" if isinstance(error, ValueError) else str(error) or "timed out"
            _log.warning("Subscriptions cannot listen to PostgreSQL: %s. Trying again.", cause)
        on_state(False)
        await asyncio.sleep(pause)
        pause = min(pause * 2, 5)


async def _until_lost(connection: Any) -> None:
    lost = asyncio.Event()
    connection.add_termination_listener(lambda _: lost.set())
    while not connection.is_closed():
        try:
            await asyncio.wait_for(lost.wait(), _CHECK_SECONDS)
        except TimeoutError:
            # A network that drops an idle connection tells neither end.
            await connection.execute("SELECT 1", timeout=_CHECK_SECONDS)
