"""`Store.find` and `Store.reindex`."""

from decimal import Decimal

import pytest

import headwater
from headwater.calls import finding


async def test_find_takes_python_values_and_reads_every_page(orchard, settings, monkeypatch):
    monkeypatch.setattr(finding, "_AT_ONCE", 2)
    async with headwater.connect(settings) as store:

        async def keys(*arguments, **options):
            found = await store.find(*arguments, **options)
            return [one.key for one in found.objects], found.total_count

        assert await keys("Tree", order_by="-height") == (["007", "8", "10"], 3)
        assert await keys("Tree", order_by=["height"], limit=1) == (["8"], 3)
        assert await keys("Tree", where={"height": {"gt": Decimal("2.5")}, "grade": {"A", "B"}}) == (
            ["007"],
            1,
        )
        assert await keys("Tree", where={"height": None}, keys=[10, 8]) == (["10"], 1)
        assert await keys(search="fuji") == (["10"], 1)
        assert [done.corrected for done in await store.reindex()] == [0, 0]
        for arguments, error, message in [
            ({"type": "Tre"}, headwater.NotFoundError, "Did you mean 'Tree'"),
            ({"where": {"height": 1}}, headwater.HeadwaterError, "Name an object type"),
            ({"type": "Tree", "where": {"height": {"get": 1}}}, headwater.HeadwaterError, "not a comparison"),
            ({"type": "Tree", "where": {"height": object()}}, headwater.HeadwaterError, "cannot be compared"),
            ({"type": "Tree", "keys": "007"}, headwater.HeadwaterError, "must be lists"),
        ]:
            with pytest.raises(error, match=message):
                await store.find(**arguments)
    async with headwater.connect(settings, principal="picker-app") as store:
        with pytest.raises(headwater.ForbiddenError):
            await store.find("Tree", order_by="planter")
