"""One demo server for the tests of the explorer's views. Their modules share an xdist group, and so a worker."""

import pytest
from playwright.sync_api import expect

from tests.browser import WINDOW, browser, watched_context  # noqa: F401
from tests.explorer.site import Site, Visit
from tests.harness import Command

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """It ends with this package's tests, since others count the server processes that their worker has."""
    command = Command("", tmp_path_factory.mktemp("explorer"))
    del command.env["HEADWATER_DATABASE_URL"]
    with command.serving(command="demo") as url:
        demo = Site(url)
        demo.add_awkward_cases()
        yield demo


@pytest.fixture(scope="module")
def _shared_tab(browser):  # noqa: F811
    context, faults = watched_context(browser)
    return context.new_page(), faults


@pytest.fixture
def page(_shared_tab):
    """The module's one tab, as good as new. Opening another takes three times as long as loading a view."""
    tab, faults = _shared_tab
    yield tab
    tab.evaluate("location.host && (localStorage.clear(), sessionStorage.clear())")
    tab.goto("about:blank")
    tab.unroute_all(behavior="ignoreErrors")
    tab.set_viewport_size(WINDOW)
    tab.emulate_media(color_scheme="light")
    found, faults[:] = list(faults), []
    assert found == []


@pytest.fixture
def visit(site, page):
    return Visit(site, page)
