"""One demo server for the tests of the explorer's views. Their modules share an xdist group, and so a worker."""

import pytest
from playwright.sync_api import expect

from tests.browser import browser, page  # noqa: F401
from tests.explorer.site import Site, Visit
from tests.harness import Command

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    command = Command("", tmp_path_factory.mktemp("explorer"))
    del command.env["HEADWATER_DATABASE_URL"]
    with command.serving(command="demo") as url:
        demo = Site(url)
        demo.add_awkward_cases()
        yield demo


@pytest.fixture
def visit(site, page):  # noqa: F811
    return Visit(site, page)
