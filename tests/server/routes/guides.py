"""The examples that the docs and the playground show."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[3]


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S)


def examples():
    """The GraphQL documents of the cookbook and the playground, by the name of their operation."""
    tabs = sorted((ROOT / "src" / "explorer" / "playground" / "examples").iterdir())
    documents = [*code_blocks("how-to/cookbook.md", "graphql"), *(tab.read_text("utf-8") for tab in tabs)]
    return {re.search(r"^\w+ (\w+)", document, re.M)[1]: document for document in documents}
