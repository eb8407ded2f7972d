import pytest

from tests.corpus import corpus_path
from tests.provenance import tpch
from tests.provenance.trial import Tally, examine, rows_to_ask
from tests.provenance.warehouse import open_warehouse

# At 0.01, no row of lineitem reaches the sum of query 17.
SCALE = 0.02


@pytest.mark.corpus
async def test_the_rows_behind_the_22_tpch_queries_pass_every_check(hw, postgres_url):
    definitions, queries = tpch.read_queries(corpus_path("sql/tpch.json"))
    tpch.generate(hw.folder / "tpch", SCALE)
    tally = Tally()
    async with open_warehouse(postgres_url) as warehouse:
        await tpch.load(hw, warehouse, definitions, queries, hw.folder / "tpch")
        for subject in tpch.SUBJECTS:
            await examine(hw, warehouse, subject, tally, rows=rows_to_ask(1), cells=3)
    tally.require_no_faults()
    assert tally.datasets == set(queries)
