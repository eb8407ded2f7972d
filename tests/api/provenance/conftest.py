import pytest

from tests.api.provenance.shop import open_shop


@pytest.fixture
async def shop(hw):
    async with open_shop(hw) as opened:
        yield opened
