"""One answer for all who are waiting to ask the same."""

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
    """Which asking the answer came from."""
    answer: Any = None


class SingleFlight:
    """Nobody gets an answer that was asked for before they came, so it is as fresh as their own would be."""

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
