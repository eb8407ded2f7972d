"""Finds the names that an Oracle trigger gives to NEW and OLD with REFERENCING."""

from collections.abc import Iterator

from headwater.analysis.tokens import BATCH, Cursor, Token


class TriggerAliases:
    """Follows a script sentence by sentence."""

    def __init__(self) -> None:
        self._aliases: dict[str, str] = {}

    def uses(self, cursor: Cursor) -> Iterator[tuple[Token, str]]:
        """Yield each token of a sentence that is such a name, with the word that it stands for."""
        if cursor.peek() in (BATCH, "CREATE"):
            self._aliases = {}
        condition = range(0)
        if cursor.peek() == "CREATE" and (start := cursor.find("REFERENCING")) is not None:
            cursor.index = start + 1
            while (row := cursor.peek()) in ("NEW", "OLD", "PARENT"):
                cursor.index += 3 if cursor.peek(1) == "AS" else 2
                self._aliases[cursor.peek(-1)] = row
            # WHEN names the rows without a colon.
            condition = range(cursor.index, cursor.find("BEGIN", "DECLARE", "COMPOUND") or len(cursor.tokens))
        for index, token in enumerate(cursor.tokens[:-1]):
            is_row = index in condition or cursor.tokens[index - 1].key == ":"
            if (
                is_row
                and cursor.tokens[index + 1].key == "."
                and self._aliases.get(token.key, token.key) != token.key
            ):
                yield token, self._aliases[token.key]
