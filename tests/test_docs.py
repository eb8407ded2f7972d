"""The docs keep up with the product."""

import re
from pathlib import Path

from typer.main import get_command

from headwater.cli.main import app
from headwater.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))
}
EVERYTHING = "\n".join(PAGES.values())


def test_every_setting_is_documented():
    assert [
        name
        for name in Settings.model_fields
        if not re.search(rf"`(HEADWATER_)?{name.upper()}\b", EVERYTHING)
    ] == []


def test_every_command_is_documented():
    assert [name for name in get_command(app).commands if f"headwater {name}" not in EVERYTHING] == []


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    links = {page: re.findall(r"\]\((?!http)([^)#]+)", text) for page, text in PAGES.items()}
    assert [
        link for page, found in links.items() for link in found if not (page.parent / link).exists()
    ] == []
    assert {f"docs/{page.name}" for page in PAGES if page.parent != ROOT} <= set(links[ROOT / "README.md"])
