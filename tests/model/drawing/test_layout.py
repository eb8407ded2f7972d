import random
from itertools import combinations, pairwise

import pytest

from headwater.model.drawing.layout import CARD_HEIGHT, CARD_WIDTH, lay_out


def crossings(at, edges):
    return sum(
        (at[a].x, at[b].x) == (at[c].x, at[d].x) and (at[a].y - at[c].y) * (at[b].y - at[d].y) < 0
        for (a, b), (c, d) in combinations(edges, 2)
    )


def cards_under_edges(at, edges):
    """With each edge drawn as a straight line from one card's right side to the other's left."""
    covered = set()
    for a, b in edges:
        start, end = at[a].x + CARD_WIDTH, at[b].x
        for card, (x, y) in at.items():
            if start < x < end:
                ys = [
                    at[a].y + (at[b].y - at[a].y) * (e - start) / (end - start) for e in (x, x + CARD_WIDTH)
                ]
                if min(ys) < y + CARD_HEIGHT / 2 and max(ys) > y - CARD_HEIGHT / 2:
                    covered.add(card)
    return covered


def assert_apart(at):
    for a, b in pairwise(sorted(at.values())):
        assert b.x - a.x > CARD_WIDTH or (a.x == b.x and b.y - a.y > CARD_HEIGHT)


@pytest.mark.parametrize("cyclic", [False, True])
def test_cards_never_overlap_and_edges_point_right_unless_they_close_a_cycle(cyclic):
    chance = random.Random(1)
    for _ in range(100):
        count = chance.randint(1, 25)
        edges = [(chance.randrange(count), chance.randrange(count)) for _ in range(chance.randint(0, 40))]
        edges = edges if cyclic else [(a, b) for a, b in edges if a < b]
        at = lay_out(chance.sample(range(count), count), edges)
        assert_apart(at)
        assert min(p.x for p in at.values()) == min(p.y for p in at.values()) == 0
        assert all(at[a].x != at[b].x if cyclic else at[a].x < at[b].x for a, b in edges if a != b)


def test_a_cycle_starts_where_the_data_enters_it():
    at = lay_out("cbax", ["xa", "ab", "bc", "ca"])
    assert sorted(at, key=at.get) == list("xabc")


@pytest.mark.parametrize("towards_root", [False, True])
def test_a_shuffled_tree_has_no_crossings(towards_root):
    chance = random.Random(2)
    edges = [(chance.randrange(node), node)[:: -1 if towards_root else 1] for node in range(1, 120)]
    chance.shuffle(edges)
    assert crossings(lay_out(chance.sample(range(120), 120), edges), edges) == 0


def test_a_chain_is_level():
    assert {p.y for p in lay_out("abcd", ["ab", "bc", "cd"]).values()} == {0}


@pytest.mark.parametrize(
    "edges", ["ab bc ac", "ab bc cd de ae", "ab bc cd ac bd", "ab ac bd cd ad", "ab bc cd ad xb xd ye de ce"]
)
def test_an_edge_that_skips_layers_passes_no_card(edges):
    at = lay_out(sorted(set(edges) - {" "}), edges.split())
    assert cards_under_edges(at, edges.split()) == set()


def test_a_group_stays_together_even_at_the_cost_of_a_crossing():
    at = lay_out("abcdxy", ["ax", "bx", "cy", "dy"], groups={"a": 1, "c": 1, "b": 2, "d": 2})
    order = sorted("abcd", key=lambda card: at[card].y)
    assert {frozenset(order[:2]), frozenset(order[2:])} == {frozenset("ac"), frozenset("bd")}


def test_a_chain_longer_than_the_stack_with_a_shortcut_from_every_card_is_laid_out():
    edges = [*pairwise(range(2000)), *((node, 1999) for node in range(1998))]
    at = lay_out(range(2000), edges)
    assert len({p.x for p in at.values()}) == 2000
