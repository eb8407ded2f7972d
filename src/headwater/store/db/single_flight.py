"""Letting concurrent callers that ask for the same thing share one call."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")


@dataclass
class _Question:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    asked: int = 0
    answered: int = 0
    """The number of the call that gave `answer`. `asked` counts the calls that have started."""
    answer: Any = None


class SingleFlight:
    """Runs one call at a time for each key, and gives its result to all who were waiting for it to start.

    Nobody gets the result of a call that started before they came, so it is as fresh as their own would be.
    """

    def __init__(self) -> None:
        self._questions: WeakValueDictionary[Hashable, _Question] = WeakValueDictionary()

    async def ask(self, key: Hashable, find: Callable[[], Awaitable[T]]) -> T:
        question = self._questions.get(key) or self._questions.setdefault(key, _Question())
        too_early = question.asked
        async with question.turn:
            if question.answered <= too_early:
                question.asked += 1
                question.answer = await find()
                question.answered = question.asked
            answer: T = question.answer
        return answer
