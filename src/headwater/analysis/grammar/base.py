"""What the additions to SQLGlot's parsers share."""

from sqlglot.parser import Parser

from headwater.analysis.dialects import Rules

KEEPS_TABLES = "keeps_tables"
"""The key in a SELECT's `meta` that says that the query around it can still name its tables, as in a pipe."""
DROPPED = "dropped"
"""The key in a call's `meta` for the columns among its arguments that its tree lacks."""
IS_MODEL = "is_model"
"""The key in a table argument's `meta` that says that it names a trained model."""


class Syntax(Parser):
    """A set of parsing methods that is put in front of a dialect's own parser."""

    rules: Rules
    took_own_syntax = False
    """Whether an addition has read a phrase. The tree then keeps only what bears on lineage."""

    def _word(self, ahead: int = 0) -> str:
        """Return the text of a token near the current one in capitals, or "" if there is none."""
        index = self._index + ahead
        return self._tokens[index].text.upper() if 0 <= index < len(self._tokens) else ""

    def _take(self, *phrases: str) -> bool:
        """Pass the first of these phrases that comes next, and return whether one does."""
        found = any(self._match_text_seq(*phrase.split()) for phrase in phrases)
        self.took_own_syntax |= found
        return found
