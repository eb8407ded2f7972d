"""Which reviews fail which gates."""

import pytest

from headwater.model.catalog.names import dataset_name
from headwater.model.review.gates import Gates
from headwater.model.review.results import Consequence, NewMarking, Outcome, Review

TAGS = {dataset_name("tagged"): ("gold",)}


def review(name, outcome, is_edited=False):
    return Review(consequences=(Consequence(dataset_name(name), outcome, (), "", is_edited=is_edited),))


def failed(found, allow_unknown):
    gates = ("breaks", "changes", "gold")
    return " ".join(gate for gate in gates if Gates.named([gate], allow_unknown).faults(found, TAGS))


@pytest.mark.parametrize(
    ("found", "strictly", "leniently"),
    [
        (Review(), "", ""),
        (review("other", Outcome.SCHEMA, is_edited=True), "", ""),
        (review("tagged", Outcome.SCHEMA, is_edited=True), "gold", "gold"),
        (review("other", Outcome.VALUES), "changes", "changes"),
        (Review(new_markings=(NewMarking("pii", dataset_name("other"), ()),)), "changes", "changes"),
        (review("other", Outcome.BREAKS), "breaks changes", "breaks changes"),
        (review("tagged", Outcome.BLOCKED), "breaks changes gold", "breaks changes gold"),
        (review("other", Outcome.UNKNOWN), "breaks changes gold", ""),
        (review("tagged", Outcome.UNKNOWN), "breaks changes gold", "gold"),
        (Review(restricted=1), "breaks changes gold", ""),
    ],
)
def test_what_could_not_be_told_fails_every_gate_unless_it_is_allowed(found, strictly, leniently):
    assert (failed(found, False), failed(found, True)) == (strictly, leniently)


def test_allowing_the_unknown_does_not_let_known_changes_pass():
    both = review("a", Outcome.UNKNOWN).consequences + review("b", Outcome.ROWS).consequences
    assert Gates.named(["CHANGES"], True).faults(Review(consequences=both), {}) == ["data may change"]


def test_without_a_gate_nothing_fails():
    assert Gates.named([]).faults(Review(restricted=1), {}) == []
