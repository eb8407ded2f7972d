import json

import pytest

from tests.analysis.scoring import answer, catalog_of, is_exact, pairs
from tests.corpus import corpus_path

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize("name", ["tpch", "tpcds"])
def test_tpc_queries_match_the_tree_that_postgresql_binds(name):
    suite = json.loads(corpus_path(f"sql/{name}.json").read_text())
    catalog = catalog_of(suite["schema"])
    wrong = [c["id"] for c in suite["cases"] if not is_exact(c, *answer(c["sql"], "postgres", catalog))]
    assert wrong == []


def test_every_construct_gives_its_labelled_inputs():
    suite = json.loads(corpus_path("sql/constructs.json").read_text())
    catalog = catalog_of(suite["schema"])
    found = {c["name"]: pairs(answer(c["sql"], c["dialect"], catalog)[0]) for c in suite["cases"]}
    assert found == {c["name"]: set(c["want"]) for c in suite["cases"]}
