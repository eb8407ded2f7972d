"""Finds the tokens of a script that splitting put into no piece."""

from collections.abc import Iterator, Sequence

from headwater.analysis.binding.values import Offsets
from headwater.analysis.completeness.sql_words import sql_words
from headwater.analysis.dialects import Rules
from headwater.analysis.tokens import QUOTED, STRING, Token


def uncovered(tokens: Sequence[Token], pieces: Sequence[Offsets], rules: Rules) -> Iterator[Offsets]:
    """Yield the position of each run of tokens that lies outside all the pieces, and holds a name or a string."""
    if any(start <= tokens[0].start and tokens[-1].end <= end for start, end in pieces):
        return
    waiting = sorted((at for at in pieces if at[0] < at[1]), reverse=True)
    runs: list[list[Token]] = [[]]
    for token in tokens:
        while waiting and waiting[-1][1] <= token.start:
            waiting.pop()
        if not waiting or token.end <= waiting[-1][0]:
            runs[-1].append(token)
        elif runs[-1]:
            runs.append([])
    words = sql_words(rules)
    for run in runs:
        if any(
            t.key in (QUOTED, STRING) or (t.key[0].isalpha() and t.key not in words) or t.key == "."
            for t in run
        ):
            yield run[0].start, run[-1].end
