"""The example of a review prints what the pages show."""

import re
from pathlib import Path

from tests.harness import Command

ROOT = Path(__file__).parents[2]
EXAMPLE = re.compile(r"^```console\n\$ headwater (review .*?)\n(.*?)^```", re.M | re.S)


def test_the_example_prints_what_the_readme_and_the_guide_show():
    pages = ("README.md", "docs/how-to/review-a-change.md")
    ((arguments, shown),) = {EXAMPLE.search((ROOT / page).read_text("utf-8")).groups() for page in pages}
    assert Command("", ROOT)(*arguments.split()).stdout == shown
