"""The explorer in Chromium, against the demo. One module, so that one server and one browser serve all."""

import csv
import re
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import browser, page  # noqa: F401
from tests.explorer.site import HUB_READERS, MARKUP, SCRIPT, Site, Visit
from tests.harness import Command

# ruff: noqa: F811
pytestmark = pytest.mark.xdist_group("explorer")
expect.set_options(timeout=30_000)

LIFETIME_VALUE = "target_ns-default_ds-marts.customers_fd-lifetime_value"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    command = Command("", tmp_path_factory.mktemp("explorer"))
    del command.env["HEADWATER_DATABASE_URL"]
    with command.serving(command="demo") as url:
        yield Site(url)


@pytest.fixture
def visit(site, page):
    return Visit(site, page)


def test_home_lists_object_types_fresh_datasets_and_failed_runs(visit, page):
    visit.open("/")
    expect(visit.region("Object types")).to_contain_text("Product8 objects · 5 properties")
    expect(page.get_by_role("row", name="marts.products")).to_contain_text(re.compile("8(just now|.* ago)"))
    expect(visit.region("Failed runs")).to_contain_text(re.compile("raw.payments.*the key repeats"))
    visit.button("Next page").click()
    expect(page.get_by_role("row", name="spoke.v010")).to_contain_text("Lineage only")
    page.go_back()
    expect(page.get_by_role("row", name="marts.products")).to_be_visible()


def test_an_empty_server_needs_no_token_and_says_how_to_load_something(headwater, page):
    with headwater.serving() as url:
        page.goto(url)
        expect(page.get_by_role("main")).to_contain_text("headwater import sql")


def test_the_keyboard_alone_finds_a_dataset_and_opens_an_edge(visit, page):
    visit.open("/")
    expect(page.get_by_role("combobox")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("staging.teams")
    page.keyboard.press("Enter")
    expect(page).to_have_title("staging.teams · Headwater")
    card = visit.button("Dataset staging.teams")
    card.press("Enter")
    expect(visit.panel).to_be_focused()
    page.keyboard.press("Escape")
    expect(card).to_be_focused()
    visit.button("Edge from raw.teams to staging.teams").press("Enter")
    expect(visit.panel).to_contain_text("CREATE VIEW staging.teams")


def test_search_finds_a_column_and_says_when_nothing_matches(visit, page):
    visit.open("/")
    page.get_by_role("combobox").fill("qqqzzz")
    expect(page.get_by_role("listbox")).to_have_text("Nothing matches “qqqzzz”.")
    page.get_by_role("combobox").fill("lifetime_value")
    page.get_by_role("option", name="lifetime_value marts.customers").click()
    expect(visit.field(LIFETIME_VALUE)).to_have_attribute("aria-pressed", "true")


def test_depth_and_expanding_change_the_graph_and_back_undoes_them(visit, page):
    visit.asset("staging.orders", "graph?upstream=1&downstream=1")
    near = ("raw.orders", "staging.orders", "marts.orders")
    visit.expect_cards(*near)
    expect(page.get_by_text("Cut off at this depth")).to_be_visible()
    visit.button("More upstream").click()
    visit.expect_cards(*near, "shop-export")
    visit.button("Expand upstream of marts.orders").click()
    visit.expect_cards(*near, "shop-export", "staging.payments", "staging.order_lines")
    page.reload()
    visit.expect_cards(*near, "shop-export", "staging.payments", "staging.order_lines")
    visit.button("Collapse upstream of marts.orders").click()
    visit.expect_cards(*near, "shop-export")
    page.go_back()
    page.go_back()
    page.go_back()
    visit.expect_cards(*near)
    visit.link("Open raw.orders").click()
    expect(page).to_have_title("raw.orders · Headwater")


def test_the_canvas_pans_zooms_and_fits(visit, page):
    visit.asset("marts.customers", "graph")
    assert visit.drawing_faults() == []
    viewport = page.locator(".react-flow__viewport")
    fitted = viewport.get_attribute("style")
    for move in (lambda: visit.button("Zoom in").click(), lambda: page.locator(".canvas").press("ArrowLeft")):
        move()
        expect(viewport).not_to_have_attribute("style", fitted)
        visit.button("Fit").click()
        expect(viewport).to_have_attribute("style", fitted)


def test_an_edge_opens_its_sql_pipeline_and_column_mappings(visit, site, page):
    visit.asset("staging.payments", "graph")
    assert visit.drawing_faults() == []
    visit.click_edge("raw.payments", "staging.payments")
    expect(visit.panel).to_contain_text("amount_cents / 100.0 AS amount")
    expect(page.get_by_role("row", name="amount_cents amount Transformation")).to_be_visible()
    expect(page.get_by_role("row", name="state all rows Filter")).to_be_visible()

    site.import_sql(
        "CREATE PROCEDURE nightly() LANGUAGE sql AS $$ INSERT INTO copy (a) SELECT a FROM original $$", "job"
    )
    visit.asset("copy", "graph")
    visit.button("Edge from original to copy").press("Enter")
    visit.panel.get_by_role("link", name="nightly").click()
    expect(page).to_have_title("nightly · Headwater")


def test_a_hub_folds_and_unfolds_a_part_at_a_time(visit):
    visit.asset("hub.events", "graph")
    fold = visit.button(f"+ {HUB_READERS - 8} more")
    assert visit.drawing_faults() == []
    assert fold.bounding_box()["y"] > visit.page.locator(".card").last.bounding_box()["y"]
    fold.click()
    expect(visit.button(f"+ {HUB_READERS - 28} more")).to_be_in_viewport()
    expect(visit.page.locator(".card")).to_have_count(29)


def test_the_time_picker_shows_the_graph_as_it_was(visit, site, page):
    site.import_sql("CREATE VIEW moving AS SELECT a FROM old_source", "moving")
    time.sleep(1.1)  # The picker counts in whole seconds.
    then = datetime.now(UTC).astimezone().strftime("%Y-%m-%dT%H:%M:%S").removesuffix(":00")
    site.import_sql("CREATE VIEW moving AS SELECT a FROM new_source", "moving")
    visit.asset("moving", "graph")
    visit.expect_cards("new_source", "moving")
    visit.button("Go back in time").click()
    page.get_by_label("As of").fill(then)
    expect(visit.button("Dataset old_source")).to_be_visible()
    visit.expect_cards("old_source", "moving")
    visit.link("Fields").click()
    expect(visit.region("Cause")).to_contain_text("old_source")
    visit.button("Back to now").click()
    expect(visit.region("Cause")).to_contain_text("new_source")


def test_an_object_type_and_an_object_have_diagrams_with_objects_beside_them(visit, page):
    visit.asset("Machine", "diagram", "OBJECT_TYPE")
    assert visit.drawing_faults() == []
    kinds = {"Credential", "Sync", "Dataset", "Time series", "Mapping", "Object type", "Link type"}
    assert set(page.locator(".card .badge").all_inner_texts()) == kinds
    visit.button("Show objects").click()
    expect(visit.button("+ 25 more")).to_be_visible()
    assert visit.drawing_faults() == []
    page.locator(".pill .open").first.click()
    expect(visit.region("Properties")).to_contain_text("M-0001")
    visit.link("Diagram").click()
    expect(visit.button("Dataset marts.machines")).to_be_visible()
    expect(page.locator(".pill")).to_have_count(1)


def test_selecting_a_field_lights_its_edges_and_pinning_leaves_its_neighbours(visit, page):
    visit.asset("marts.customers", "fields")
    visit.field(LIFETIME_VALUE).click()
    expect(page.locator(".gutter .lit path")).to_have_count(5)
    expect(visit.panel).to_contain_text("raw.payments.amount_cents")
    dashes = "paths => paths.map(path => [path.dataset.strand, getComputedStyle(path).strokeDasharray])"
    styles = dict(page.locator(".gutter .all path").evaluate_all(dashes))
    assert len({styles["value"], styles["join"], styles["filter"]}) == 3
    visit.button("Pin").click()
    expect(visit.region("Cause").locator(".field")).to_have_text(["amount"])
    expect(page.locator(".gutter .all path")).to_have_count(5)
    row = visit.region("Cause").locator(".field").bounding_box()
    start = "path => path.getPointAtLength(0).matrixTransform(path.getScreenCTM()).y"
    assert page.locator(".gutter .lit path").first.evaluate(start) == pytest.approx(
        row["y"] + row["height"] / 2
    )
    visit.field(LIFETIME_VALUE).press("ArrowUp")
    page.keyboard.press("Enter")
    expect(visit.region("Cause").locator("code")).to_have_text(["order_date"])


def test_a_dataset_that_reads_itself_is_drawn_in_each_role_with_unique_ids(visit, page):
    visit.asset("ledger", "fields")
    for role in ("cause", "target", "impact"):
        expect(visit.field(f"{role}_ns-default_ds-ledger_fd-amount")).to_be_visible()
    ids = page.locator("[id]").evaluate_all("elements => elements.map(element => element.id)")
    assert len(ids) == len(set(ids))
    assert not any(re.search(r"\s", element_id) for element_id in ids)


def test_a_value_leads_to_its_row_version_sync_origins_and_credential(visit, page):
    visit.open("/object?type=Customer&key=1001")
    expect(visit.button("Explain Lifetime value")).to_have_text("marts.customers")
    visit.button("Explain Lifetime value").click()
    chain = (
        "Line 2.*marts.customers, version 3.*Snapshot.*Read from its source by owner.*raw.payments.amount_cents"
        ".*raw.payments, version 3Fetched with billing-export"
    )
    expect(visit.panel).to_contain_text(re.compile(chain))
    expect(visit.panel.locator(".formula").first).to_contain_text(
        re.compile("marts.customers.lifetime_value = .*sum")
    )
    page.get_by_text("Line 2").click()
    expect(visit.panel.get_by_text("Paper Window")).to_be_visible()


def test_an_objects_page_shows_nothing_that_an_earlier_answer_left_in_the_cache(visit, page):
    visit.open("/object?type=Customer&key=1001")
    expect(visit.button("Explain Lifetime value")).to_be_visible()
    page.get_by_role("main").get_by_role("link", name="Customer", exact=True).click()
    expect(page.get_by_role("row", name="Paper Window")).to_be_visible()
    held = []
    page.route("**/graphql", lambda route: held.append(route))
    with page.expect_request("**/graphql"):
        page.go_back()
    expect(page.get_by_role("row", name="Paper Window")).to_be_hidden()
    assert visit.button("Explain Lifetime value").count() == 0


def test_an_edit_shows_its_author_and_what_it_replaced_and_so_does_a_link(visit, page):
    visit.open("/object?type=Customer&key=1001&property=plan")
    expect(visit.panel).to_contain_text(re.compile("flagship plus.*By support-app.*upgrade"))
    expect(visit.region("It replaced")).to_contain_text(re.compile("starter.*raw.subscriptions.plan"))
    visit.region("Links").get_by_role("button").click()
    expect(visit.panel).to_contain_text("marts.customers.team_id")
    visit.open("/object?type=Customer&key=1002")
    visit.button("Explain the link team with west").click()
    expect(visit.panel).to_contain_text(re.compile("By support-app.*move"))


def test_a_point_shows_its_own_time_and_when_the_value_changed(visit):
    visit.open("/object?type=Machine&key=M-0001&property=boiler_celsius")
    expect(visit.panel).to_contain_text(
        re.compile("97.4The reading was taken at Sep 2[89], 2026.*Changed at ")
    )


def downloaded(visit):
    with visit.page.expect_download() as download:
        visit.button("Download CSV").click()
    data = Path(download.value.path()).read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(data.decode("utf-8-sig").splitlines()))


def test_the_impact_of_a_column_tells_values_from_rows(visit, page):
    visit.asset("raw.payments", "impact")
    page.get_by_label("If this changes").select_option("state")
    expect(page.get_by_role("row", name="staging.payments")).to_contain_text("Rows changeFilter")
    page.get_by_label("If this changes").select_option("amount_cents")
    expect(page.get_by_role("row", name="marts.customers")).to_contain_text(
        re.compile("Values.*lifetime_value")
    )


def test_the_csv_holds_more_than_the_page_shown_and_its_cells_stay_text(visit):
    visit.asset("sheet.source", "impact?field=id")
    cells = {row["name"]: row["fields"] for row in downloaded(visit)}
    assert cells == {"'=1+1": "'007", "'+sum": "'SEPT2", 'café, "au" lait': "id"}
    visit.asset("hub.events", "impact")
    assert len(downloaded(visit)) == HUB_READERS


def test_pasted_sql_shows_its_column_lineage_and_problems_and_survives_a_reload(visit, page):
    visit.open("/sql")
    page.get_by_role("textbox", name="SQL").fill(
        "select lower(name) as n, region as n from raw.teams;\nselec 1"
    )
    expect(page.get_by_role("alert")).to_contain_text("Line 2")
    page.reload()
    expect(visit.region("Gives").locator(".field")).to_have_text(["n", "n"])
    visit.region("Gives").locator(".field").last.click()
    expect(visit.region("Reads").locator("[data-state=lit]")).to_have_text(["region"])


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


def test_signing_in_refuses_a_wrong_token_and_signing_out_forgets_the_right_one(visit, site, page):
    page.goto(f"{site.url}/object?type=Customer&key=1001")
    page.get_by_label("Token").fill("hw_wrong")
    visit.button("Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("did not accept")
    page.get_by_label("Token").fill(site.tokens["admin"])
    visit.button("Sign in").click()
    expect(page.get_by_text("hello@paperwindow.example")).to_be_visible()
    visit.button("Sign out").click()
    page.get_by_label("Token").fill(site.tokens["support-app"])
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    visit.button("Sign in").click()
    expect(page.get_by_text("No value that you are cleared for")).to_be_visible()
    assert "paperwindow.example" not in page.content()


@pytest.mark.parametrize("remember", [False, True])
def test_signing_out_ends_the_session_in_other_tabs_and_the_playground(visit, site, page, remember):
    address, marked = f"{site.url}/object?type=Customer&key=1001", "hello@paperwindow.example"

    def signed_in(tab):
        tab.goto(address)
        if tab is page or not remember:
            tab.get_by_label("Token").fill(site.tokens["admin"])
            tab.get_by_label("Stay signed in").set_checked(remember)
            tab.get_by_role("button", name="Sign in").click()
        expect(tab.get_by_text(marked)).to_be_visible()
        return tab

    signed_in(page)
    other, playground, away = (signed_in(page.context.new_page()) for _ in range(3))
    away.goto(f"{site.url}/healthz")
    playground.goto(f"{site.url}/playground")
    result, run = (
        playground.get_by_role("region", name="Result Window"),
        playground.get_by_label("Run operation"),
    )
    expect(playground.get_by_role("contentinfo")).to_contain_text("types")
    run.click()
    expect(result).to_contain_text("amount_cents")

    with playground.expect_event("load"):
        visit.button("Sign out").click()
    away.go_back()
    for tab in (other, away):
        expect(tab.get_by_label("Token")).to_be_visible()
        assert marked not in tab.content()
    expect(playground.get_by_role("region", name="Operation Editor")).to_contain_text("lifetime_value")
    expect(result).not_to_contain_text("amount_cents")
    run.click()
    expect(result).to_contain_text("needs a token")


def test_a_viewer_of_objects_alone_sees_that_the_rest_is_hidden(visit, site, page):
    visit.open("/object?type=Customer&key=1001&property=lifetime_value", "support-app")
    expect(visit.panel).to_contain_text("You may not see")
    assert not re.search(r"marts\.|raw\.|-export", page.content())
    visit.link("Diagram").click()
    expect(visit.button("Object type Customer")).to_be_visible()
    expect(page.locator(".toolbar")).to_contain_text("hidden from you")
    assert not re.search(r"marts\.|raw\.|-export", page.content())
    visit.asset("marts.customers", "graph", who="support-app")
    expect(page.get_by_text("There is no such asset")).to_be_visible()


def test_a_graph_bridges_the_steps_that_its_viewer_may_not_see(visit, page):
    visit.asset("marts.orders", "graph?upstream=2&downstream=0", who="analytics-app")
    visit.expect_cards("marts.orders", "raw.orders", "raw.payments", "raw.order_lines")
    expect(page.get_by_text("3 assets hidden from you")).to_be_visible()
    visit.button("Edge from raw.payments to marts.orders").press("Enter")
    expect(visit.panel).to_contain_text("1 step hidden from you")
    assert "staging" not in page.content()


def test_a_view_shows_that_it_loads_then_a_failure_and_recovers(visit, page):
    visit.asset("raw.teams", "overview")
    expect(page.get_by_text("Read by")).to_be_visible()
    held = []
    page.route("**/graphql", lambda route: held.append(route))
    with page.expect_request("**/graphql"):
        visit.link("Graph").click()
    expect(page.get_by_text("Loading…")).to_be_visible()
    held.pop().abort()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    page.unroute("**/graphql")
    visit.button("Try again").click()
    expect(visit.button("Dataset raw.teams")).to_be_visible()


def test_the_theme_follows_the_system_until_it_is_switched(visit, page):
    dark, light = "rgb(14, 21, 23)", "rgb(247, 246, 242)"
    page.emulate_media(color_scheme="dark")
    visit.open("/no/such/page")
    expect(page.get_by_text("There is no such page")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", dark)
    visit.button("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
