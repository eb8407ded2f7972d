from tests.conftest import new_database
from tests.drops.trial import try_drops


async def test_no_column_that_postgresql_needs_is_called_safe_and_most_others_are(hw, postgres_url):
    with new_database(postgres_url) as (_, url):
        tallies = await try_drops(hw, url, range(14))
    for way, tally in tallies.items():
        assert tally.wrongly_safe == [], way
        assert len(tally.needed) > 150
        assert tally.share_called_safe >= 0.95, (way, tally.wrongly_held)
