"""Home, the search box, and what all views share."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import needs_chromium
from tests.explorer.site import MARKUP, SCRIPT

pytestmark = pytest.mark.xdist_group("explorer")

LIFETIME_VALUE = "target_ns-default_ds-marts.customers_fd-lifetime_value"


def test_home_gives_the_estate_by_schema_and_leads_to_each(visit, page):
    visit.open("/")
    expect(visit.region("Object types")).to_contain_text("Product8 objects · 5 properties")
    schemas = visit.region("By schema")
    expect(schemas.get_by_role("row").nth(1)).to_contain_text("raw")
    schemas.get_by_label("Filter").fill("marts")
    expect(schemas.get_by_role("cell")).to_have_text(["marts", "5", "1", "stagingraw"])
    schemas.get_by_role("link", name="marts").click()
    expect(page.get_by_role("row")).to_have_count(6)
    expect(visit.row("marts.orders")).to_contain_text("Check failed")


def test_home_shows_a_failed_sync_as_a_problem_however_recent_the_last_good_one(visit):
    visit.open("/?filter=raw.")
    expect(visit.region("Problems now")).to_contain_text(
        re.compile("raw.payments.*sync failed.*the key repeats")
    )
    expect(visit.row("raw.payments")).to_contain_text(re.compile("Run failedSynced"))
    expect(visit.row("raw.payments").locator("[data-tone=good]")).to_have_count(0)


def test_every_failed_run_can_be_reached_from_home(visit, site):
    for n in range(7):
        site.report_run(f"flaky{n}", "flaky.source", f"flaky.t{n}", "FAIL")
    total = site.ask("{ runs(status: ABORTED) { totalCount } }")["totalCount"]
    visit.open("/")
    runs = visit.region("Failed runs")
    expect(runs).to_contain_text(f"1–5 of {total}")
    runs.get_by_role("button", name="Next").click()
    expect(runs).to_contain_text(re.compile("flaky0.*raw.payments.*6–"))


def test_a_pager_counts_goes_back_and_shows_the_top_of_each_page(visit, page):
    visit.open("/assets?kind=DATASET&namespace=default&schema=spoke")
    for button, shown, first in (
        ("Next", "51–100", 50),
        ("Next", "101–150", 100),
        ("Previous", "51–100", 50),
    ):
        visit.button(button).click()
        expect(visit.link(f"spoke.v{first:04}")).to_be_in_viewport()
        expect(page.get_by_text(f"{shown} of 2,000")).to_be_attached()
    page.reload()
    visit.button("Previous").click()
    expect(visit.link("spoke.v0000")).to_be_in_viewport()
    page.go_back()
    expect(visit.link("spoke.v0050")).to_be_attached()
    page.get_by_label("Filter Datasets").fill("V199")
    expect(page.get_by_role("row")).to_have_count(10)


def test_an_empty_server_needs_no_token_and_says_how_to_load_something(headwater, page):
    with headwater.serving() as url:
        page.goto(url)
        expect(page.get_by_role("main")).to_contain_text("headwater import sql")
        expect(page.get_by_role("main")).not_to_contain_text("headwater demo")


def test_search_finds_a_column_and_says_when_nothing_matches(visit, page):
    visit.open("/")
    page.get_by_role("combobox").fill("qqqzzz")
    expect(page.locator(".matches")).to_have_text("Nothing matches “qqqzzz”.")
    page.get_by_role("combobox").fill("lifetime_value")
    page.get_by_role("option", name="lifetime_value marts.customers").click()
    expect(visit.field(LIFETIME_VALUE)).to_have_attribute("aria-pressed", "true")


def test_search_finds_an_object_by_its_title(visit, page):
    visit.open("/")
    page.get_by_role("combobox").fill("paper window")
    page.keyboard.press("Enter")
    expect(page).to_have_title("Paper Window · Headwater")


def test_search_leads_to_all_of_its_matches(visit, page):
    visit.open("/")
    page.get_by_role("combobox").fill("spoke.v01")
    page.get_by_role("option", name="There are more").click()
    expect(visit.region("Assets")).to_contain_text("1–50 of 100")


def test_enter_after_a_failed_search_does_not_open_the_match_of_the_one_before(visit, site, page):
    visit.open("/")
    page.get_by_role("combobox").fill("staging.teams")
    expect(page.get_by_role("option").first).to_contain_text("staging.teams")
    visit.settle()
    page.route("**/graphql", lambda route: route.abort())
    page.get_by_role("combobox").fill("raw.orders")
    page.keyboard.press("Enter")
    expect(page.locator(".matches")).to_have_text("The server does not answer. Check that it is running.")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site.url}/")


def test_a_dataset_named_like_a_script_tag_stays_text_in_every_view(visit, page):
    dialogs = []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    visit.open("/")
    page.get_by_role("combobox").fill("<script>")
    page.get_by_role("option", name=SCRIPT).click()
    visit.button(f"Edge from raw.teams to {SCRIPT}").press("Enter")
    expect(visit.panel).to_contain_text(MARKUP)
    for view in ("Fields", "Overview"):
        visit.link(view).click()
        expect(page.get_by_text(MARKUP, exact=True)).to_be_visible()
        expect(page.get_by_role("heading", level=1)).to_have_text(SCRIPT)
        assert page.locator("#root script, #root img").count() == 0
    assert dialogs == []


def test_a_view_shows_that_it_loads_then_a_failure_and_recovers(visit, page):
    visit.asset("raw.teams", "overview")
    visit.settle()
    held = []
    page.route("**/graphql", lambda route: held.append(route))
    with page.expect_request("**/graphql"):
        visit.link("Fields").click()
    expect(page.get_by_text("Loading…")).to_be_visible()
    held.pop().abort()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    page.unroute("**/graphql")
    visit.button("Try again").click()
    expect(visit.group("Target")).to_contain_text("raw.teams")


def test_an_old_page_is_marked_while_the_next_loads_and_goes_when_that_fails(visit, page):
    visit.asset("hub.events", "overview")
    visit.settle()
    readers, held = visit.region("Read by"), []
    page.route("**/graphql", lambda route: held.append(route))
    with page.expect_request("**/graphql"):
        readers.get_by_role("button", name="Next").click()
    expect(readers.get_by_role("status")).to_contain_text("Updating")
    held.pop().fulfill(status=502, body="<h1>Bad Gateway</h1>", content_type="text/html")
    expect(readers.get_by_role("alert")).to_contain_text("answered with the status 502")
    expect(readers).not_to_contain_text("spoke")


@needs_chromium
def test_the_theme_follows_the_system_until_it_is_switched(visit, page):
    dark, light = "rgb(14, 21, 23)", "rgb(247, 246, 242)"
    page.emulate_media(color_scheme="dark")
    visit.open("/no/such/page")
    expect(page.get_by_text("There is no such page")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", dark)
    visit.button("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
