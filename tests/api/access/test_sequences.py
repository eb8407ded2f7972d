"""Whatever a restricted user writes, in whatever order, no canary shows and nothing hidden changes."""

import os

import pytest

from tests.api.access.sequences import CHANGED, HIDDEN, MARKED, Sequence
from tests.releases.checkout import released_command

STEPS = 80
# CANARY_SEEDS=100 tries more.
SEEDS = range(int(os.environ.get("CANARY_SEEDS", 3)))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_sequence_of_writes_shows_a_canary_or_changes_anything_hidden(headwater, seed):
    sequence = Sequence(headwater, seed).run(STEPS)
    assert sequence.findings == {}
    assert sequence.accepted > STEPS / 3 and sequence.heard > STEPS / 10


def test_a_sequence_finds_the_holes_of_release_0_2_0(database_url, tmp_path):
    """A rename uncovered marked values, and scripts were analysed again with the owner's rights."""
    findings = Sequence(released_command("0.2.0", database_url, tmp_path), SEEDS[0]).run(STEPS).findings
    assert findings.keys() >= {MARKED, HIDDEN, CHANGED["columns"]}, findings
