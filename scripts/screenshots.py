"""Takes pictures of the explorer, from the built pages and a demo of its own.

Usage: .venv/bin/python -m scripts.screenshots [FOLDER]

Without a folder it renews the pictures in docs/images. With one, it saves there every view that the tests know,
light and dark, and each again as it looks when the API fails. The empty states are among the views.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Route, sync_playwright

from tests.browser import launch
from tests.explorer.site import Site, Visit
from tests.explorer.views import EMPTY_VIEWS, VIEWS, open_view
from tests.harness import Command

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
IN_DOCS = {"graph": "explorer-graph", "value": "explorer-object", "trace": "explorer-trace"}
HEIGHTS = {"graph": 640, "trace": 640}
# The questions that make a page's heading. They are answered, so that each view's own failure shows.
FRAME = {"Viewer", "Asset", "Object", "Anything"}


def visit_of(browser: Browser, site: Site, scheme: str, height: int = 900) -> Visit:
    page = browser.new_page(viewport={"width": 1440, "height": height})
    page.emulate_media(color_scheme="dark" if scheme == "dark" else "light")
    return Visit(site, page)


def fail(route: Route) -> None:
    if (route.request.post_data_json or {}).get("operationName") in FRAME:
        route.continue_()
    else:
        route.abort()


def renew_docs(browser: Browser, site: Site) -> None:
    for view, name in IN_DOCS.items():
        visit = visit_of(browser, site, "light", HEIGHTS.get(view, 900))
        open_view(visit, view)
        visit.page.screenshot(path=IMAGES / f"{name}.png")


def save_all(browser: Browser, site: Site, folder: Path) -> None:
    for scheme in ("light", "dark"):
        visit = visit_of(browser, site, scheme)
        for view in VIEWS | EMPTY_VIEWS:
            open_view(visit, view)
            visit.page.screenshot(path=folder / f"{view}-{scheme}.png")
        visit.page.route("**/graphql", fail)
        for view in VIEWS:
            open_view(visit, view)
            visit.page.screenshot(path=folder / f"{view}-failing-{scheme}.png")


def main() -> None:
    with TemporaryDirectory() as home, sync_playwright() as playwright:
        command = Command("", Path(home))
        del command.env["HEADWATER_DATABASE_URL"]
        with command.serving(command="demo") as url:
            browser, site = launch(playwright), Site(url)
            if sys.argv[1:]:
                site.add_awkward_cases()
                save_all(browser, site, Path(sys.argv[1]))
            else:
                renew_docs(browser, site)


if __name__ == "__main__":
    main()
