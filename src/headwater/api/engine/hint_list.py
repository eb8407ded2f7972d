"""The hints that one operation collects for its response."""

from collections.abc import Hashable

from headwater.model.syncs.tables import Json

# Finding the nearest name takes time, and an operation can hold thousands of wrong ones.
MAX_HINTS = 10


class HintList:
    """Holds one hint for each mistake, however many parents the field has."""

    def __init__(self) -> None:
        self._messages: dict[Hashable, str | None] = {}

    def admit(self, mistake: Hashable) -> bool:
        """Keep a place for a mistake's hint. Returns False if it has one already, or none is left."""
        if mistake in self._messages or len(self._messages) >= MAX_HINTS:
            return False
        self._messages[mistake] = None
        return True

    def add(self, mistake: Hashable, message: str) -> None:
        self._messages[mistake] = message

    def for_response(self) -> dict[str, Json]:
        """The entries to add to the response. There are none without a hint."""
        hints = [{"message": message} for message in self._messages.values() if message]
        return {"extensions": {"hints": hints}} if hints else {}
