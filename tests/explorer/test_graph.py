"""The graph around an asset."""

import re

import pytest
from playwright.sync_api import expect

from tests.explorer.site import ALIKE, HUB_READERS, LINKS

pytestmark = pytest.mark.xdist_group("explorer")


def test_depth_and_expanding_change_the_graph_and_back_undoes_them(visit, page):
    visit.asset("staging.orders", "graph?upstream=1&downstream=1")
    near = ("raw.orders", "staging.orders", "marts.orders")
    visit.expect_cards(*near)
    expect(page.get_by_text("It goes on beyond each +")).to_be_visible()
    visit.button("More upstream").click()
    visit.expect_cards(*near, "shop-export")
    visit.expander("upstream", "marts.orders").click()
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


def test_the_graph_stops_saying_that_it_goes_on_once_all_is_drawn(visit, page):
    visit.asset(f"chain.s{LINKS}", f"graph?upstream={LINKS - 1}")
    expect(page.get_by_text("It goes on beyond each +")).to_be_visible()
    visit.expander("upstream", "chain.s01").press("Enter")
    expect(visit.card("chain.s00")).to_be_attached()
    expect(page.get_by_text("It goes on")).to_have_count(0)


def test_a_card_at_the_depth_limit_lists_the_edges_that_are_not_drawn(visit):
    visit.asset("chain.s05", "graph?upstream=0&downstream=1")
    visit.card("chain.s06").click()
    visit.button("Edge to chain.s07").click()
    expect(visit.panel).to_contain_text("n + 6")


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
    mappings = visit.region("Column mappings")
    expect(mappings).to_contain_text("amount_cents → amount Transformationamount_cents / 100.0")
    expect(mappings).to_contain_text("state → all rows Filterstate = 'settled'")

    site.import_sql(
        "CREATE PROCEDURE nightly() LANGUAGE sql AS $$ INSERT INTO copy (a) SELECT a FROM original $$", "job"
    )
    visit.asset("copy", "graph")
    visit.button("Edge from original to copy").press("Enter")
    visit.panel.get_by_role("link", name="nightly").click()
    expect(page).to_have_title("nightly · Headwater")


def test_an_edge_in_a_pipelines_own_graph_opens(visit, site):
    site.report_run("mover", "moved.from", "moved.to")
    visit.asset("mover", "graph", "PIPELINE")
    for edge in ("moved.from to mover", "mover to moved.to"):
        visit.button(f"Edge from {edge}").press("Enter")
        expect(visit.panel).to_contain_text(re.compile(f"From{edge.replace(' to ', ' To')} OpenLineage"))


def test_a_hub_folds_and_unfolds_a_part_at_a_time(visit):
    visit.asset("hub.events", "graph")
    fold = visit.button(f"+ {HUB_READERS - 8:,} more")
    assert visit.drawing_faults() == []
    assert fold.bounding_box()["y"] > visit.page.locator(".card").last.bounding_box()["y"]
    fold.click()
    expect(visit.button(f"+ {HUB_READERS - 28:,} more")).to_be_in_viewport()
    expect(visit.page.locator(".card")).to_have_count(29)


def test_any_of_a_hubs_readers_is_found_by_its_name(visit):
    visit.asset("hub.events", "graph")
    visit.button("List them all").click()
    readers = visit.region("Read by")
    expect(readers).to_contain_text("1–10 of 2,000")
    readers.get_by_label("Filter").fill("zlast")
    visit.button("Edge to spoke.zlast").click()
    expect(visit.panel).to_contain_text("SELECT rare FROM hub.events")


def test_the_way_from_a_dashboard_to_the_cause_of_its_problems_is_drawn(visit, page):
    visit.asset("Revenue", "graph?upstream=1", "DASHBOARD")
    visit.button("2 problems here or upstream").click()
    cause = visit.region("Problems").get_by_role("listitem").first
    expect(cause).to_contain_text(re.compile("raw.payments.*the key repeats"))
    cause.get_by_role("button", name="Show the way from there").click()
    expect(visit.card("raw.payments")).to_be_in_viewport(ratio=0.99)
    marked = page.locator(".card:has(.marks)")
    marks = marked.evaluate_all(
        "cards => cards.map(card => [card.firstChild.title, card.children[1].textContent])"
    )
    assert dict(marks) == {"raw.payments": "Run failed", "marts.orders": "Check failed"}
    ways = page.locator("g[data-line=trouble] .reach").evaluate_all(
        "wires => wires.map(wire => wire.ariaLabel)"
    )
    assert "Edge from raw.payments to staging.payments" in ways
    assert "Edge from reports.weekly_revenue to Revenue" in ways
    assert not any("staging.orders" in way for way in ways)


def test_a_dataset_that_lags_behind_its_input_is_marked(visit, site, page):
    for job, source, target in (
        ("fill", "lag.a", "lag.b"),
        ("copy", "lag.b", "lag.c"),
        ("fill", "lag.a", "lag.b"),
    ):
        site.report_run(job, source, target)
    visit.asset("lag.c", "graph")
    expect(page.locator(".card:has(.marks)")).to_have_text(re.compile("lag.c.*Out of date"))


def test_long_names_that_differ_in_one_place_are_told_apart(visit, page):
    visit.asset("alike.source", "graph")
    assert visit.drawing_faults() == []
    for name, part in zip(ALIKE, ("_emea", "_apac", "/eu/", "/us/"), strict=True):
        expect(visit.card(name)).to_contain_text(part)
    visit.link("Fields").click()
    expect(visit.group("Impact").locator("header")).to_have_count(len(ALIKE))
    assert len(set(visit.group("Impact").locator("header").all_inner_texts())) == len(ALIKE)


@pytest.mark.parametrize(
    ("name", "view", "kind"),
    [
        ("chain.s00", "graph?downstream=7", "DATASET"),
        ("chain.s00", "graph?downstream=99", "DATASET"),
        ("chain.s07", "trace?field=n", "DATASET"),
        ("Customer", "diagram", "OBJECT_TYPE"),
    ],
)
def test_names_stay_readable_in_a_low_window(visit, page, name, view, kind):
    page.set_viewport_size({"width": 1366, "height": 650})
    visit.asset(name, view, kind)
    visit.settle()
    assert min(visit.name_sizes()) >= 11


def test_what_the_address_selects_is_in_view(visit, site, page):
    last, before = (site.id_of(f"chain.s{n}") for n in (LINKS, LINKS - 1))
    for selected in (last, f"{before}.{last}"):
        visit.asset("chain.s00", f"graph?downstream=99&select={selected}")
        expect(visit.card(f"chain.s{LINKS}")).to_be_in_viewport(ratio=0.99)
        expect(page.locator(".legend")).to_contain_text("cards out of view")
