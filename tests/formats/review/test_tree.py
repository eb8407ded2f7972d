"""The review in a terminal."""

import pytest

from headwater.formats.review.tree import tree
from headwater.model.catalog.names import dataset_name
from headwater.model.review.results import Change, ChangeKind, Outcome, Review
from tests.formats.review.samples import AWKWARD, SHOP, everywhere, found


def test_a_consequence_stands_below_the_input_that_brings_it():
    assert tree(SHOP).splitlines() == [
        "Changes",
        "  orders",
        "    column total renamed to amount  sql/orders.sql",
        "    column tax computed in another way: net * 0.19 → net * 0.2",
        "",
        "Consequences",
        "  orders: values may change (tax)",
        "  │ It was edited.",
        "  ├── revenue: BREAKS (total)  sql/revenue.sql:3",
        "  │   │ It reads orders.total, which is gone.",
        "  │   └── board: blocked",
        "  │         It reads revenue, which breaks.",
        "  └── taxes: values may change (due)",
        "        It reads orders.tax.",
        "",
        "BREAKS: Something fails after this change. "
        "It affects 4 assets: 1 broken, 1 blocked, 2 whose values may change.",
    ]


def test_long_expressions_stand_one_above_the_other_and_equal_ones_are_left_out():
    before, after = (f"{'a + ' * 500}{end}" for end in ("old", "new"))
    changes = (Change(dataset_name("t"), None, ChangeKind.ROWS, before, side) for side in (after, before))
    assert tree(Review(tuple(changes))).splitlines()[2:-2] == [
        "    row logic changed",
        "      - …a + a + a + a + a + old",
        "      + …a + a + a + a + a + new",
        "    row logic changed",
    ]


def test_cycles_and_inputs_that_are_not_listed_lose_nothing():
    links = [("a", "b"), ("b", "a"), ("c", "c"), ("d", "gone")]
    review = Review(consequences=tuple(found(name, Outcome.ROWS, via) for name, via in links))
    assert tree(review).splitlines()[1:-2] == [
        "  d: rows may change, through gone",
        "  a: rows may change, through b",
        "  └── b: rows may change",
        "  c: rows may change, through c",
    ]


def test_a_deep_chain_stops_indenting_and_names_the_inputs():
    chain = tuple(found(f"t{number + 1}", Outcome.ROWS, f"t{number}") for number in range(5000))
    lines = tree(Review(consequences=chain)).splitlines()
    assert len(lines) == 5003
    assert lines[-3] == f"  {' ' * 80}└── t5000: rows may change, through t4999"


@pytest.mark.parametrize("text", AWKWARD)
def test_users_text_steers_neither_a_terminal_nor_a_job(text):
    lines = tree(everywhere(text)).split("\n")
    assert len(lines) in (len(tree(everywhere(plain)).split("\n")) for plain in ("short", "long" * 20))
    for line in lines:
        assert line.isprintable()
        assert "##[" not in line
        assert not line.lstrip().startswith("::")
