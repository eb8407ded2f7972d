import asyncio

import pytest

from headwater.store.db.single_flight import SingleFlight


class Source:
    """Reads its value when asked, and answers when told to."""

    def __init__(self):
        self.value, self.asked, self.go = "old", 0, asyncio.Event()
        self.sharing = SingleFlight()

    async def find(self):
        self.asked += 1
        value = self.value
        await self.go.wait()
        if isinstance(value, Exception):
            raise value
        return value

    async def ask(self, key="key"):
        task = asyncio.create_task(self.sharing.ask(key, self.find))
        await asyncio.sleep(0)
        return task


async def test_those_who_come_during_an_asking_share_the_next_and_never_get_its_answer():
    source = Source()
    first = await source.ask()
    source.value = "new"
    later = [await source.ask() for _ in range(20)]
    other = await source.ask("other")
    source.go.set()
    assert (await first, set(await asyncio.gather(other, *later)), source.asked) == ("old", {"new"}, 3)


@pytest.mark.parametrize("fault", [OSError, asyncio.CancelledError])
async def test_one_that_fails_or_leaves_does_not_take_the_others_along(fault):
    source = Source()
    source.value = OSError()
    first = await source.ask()
    source.value = "new"
    second = await source.ask()
    if fault is asyncio.CancelledError:
        first.cancel()
    source.go.set()
    with pytest.raises(fault):
        await first
    assert await second == "new"
