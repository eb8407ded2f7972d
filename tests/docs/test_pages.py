"""The docs keep up with the product, and with each other."""

import re
from pathlib import Path

import pytest

from scripts import generate_docs

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = {page: page.read_text("utf-8") for page in (README, *(ROOT / "docs").rglob("*.md"))}


def prose(page):
    """The text of a page without its fenced code."""
    return re.sub(r"^```.*?^```", "", PAGES[page], flags=re.M | re.S)


def links(page):
    """Yields the file and the anchor, if any, of each link that stays within the repository."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """The anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", generate_docs.PAGES, ids=lambda page: page.name)
def test_a_generated_page_is_up_to_date(page):
    assert PAGES[page] == generate_docs.PAGES[page](), "Run scripts/generate_docs.py."


def test_every_link_leads_to_a_file_and_every_anchor_to_a_heading():
    assert [
        f"{page.relative_to(ROOT)}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and (target not in PAGES or anchor not in anchors(target)))
    ] == []


def test_the_readme_lists_every_page():
    assert PAGES.keys() - {target for target, _ in links(README)} == {README}


def test_every_source_path_that_a_page_names_exists():
    """A path counts from the top of the repository, or from the package."""
    bases = ROOT, ROOT / "src" / "headwater"
    tops = {"docs", "examples", "scripts", "src", "tests", *(folder.name for folder in bases[1].iterdir())}
    assert [
        f"{page.relative_to(ROOT)}: {path}"
        for page in PAGES
        for path, top in re.findall(r"`((\w+)/[\w./-]+)[ `]", prose(page))
        if top in tops and not any((base / path).exists() for base in bases)
    ] == []
