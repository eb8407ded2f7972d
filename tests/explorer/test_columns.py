"""Fields, and the trace of one column."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("explorer")

LIFETIME_VALUE = "target_ns-default_ds-marts.customers_fd-lifetime_value"


def test_selecting_a_field_lights_its_edges_and_pinning_leaves_its_neighbours(visit, page):
    visit.asset("marts.customers", "fields")
    visit.field(LIFETIME_VALUE).click()
    expect(page.locator(".gutter .lit path")).to_have_count(5)
    expect(visit.panel).to_contain_text("raw.payments.amount_cents")
    dashes = "paths => paths.map(path => [path.dataset.strand, getComputedStyle(path).strokeDasharray])"
    styles = dict(page.locator(".gutter .all path").evaluate_all(dashes))
    assert len({styles["value"], styles["join"], styles["filter"]}) == 3
    visit.button("Pin").click()
    expect(visit.group("Cause").locator(".field")).to_have_text(["amount"])
    expect(page.locator(".gutter .all path")).to_have_count(5)
    row = visit.group("Cause").locator(".field").bounding_box()
    start = "path => path.getPointAtLength(0).matrixTransform(path.getScreenCTM()).y"
    assert page.locator(".gutter .lit path").first.evaluate(start) == pytest.approx(
        row["y"] + row["height"] / 2
    )
    visit.field(LIFETIME_VALUE).press("ArrowUp")
    page.keyboard.press("Enter")
    expect(visit.group("Cause").locator("code")).to_have_text(["order_date"])


def test_a_dataset_that_reads_itself_is_drawn_in_each_role_with_unique_ids(visit, page):
    visit.asset("ledger", "fields")
    for role in ("cause", "target", "impact"):
        expect(visit.field(f"{role}_ns-default_ds-ledger_fd-amount")).to_be_visible()
    ids = page.locator("[id]").evaluate_all("elements => elements.map(element => element.id)")
    assert len(ids) == len(set(ids))
    assert not any(re.search(r"\s", element_id) for element_id in ids)


def test_a_pinned_field_finds_its_reader_past_the_tables_that_are_drawn(visit, page):
    visit.asset("hub.events", "fields?field=rare")
    expect(page.get_by_text("Only 40 tables a side are drawn")).to_be_visible()
    visit.button("Pin").click()
    expect(visit.group("Impact").locator("header")).to_have_text(["spoke.zlast"])
    visit.field("target_ns-default_ds-hub.events_fd-id").click()
    expect(page.get_by_role("navigation", name="Pages of Impact")).to_contain_text("1–40 of 1,999")


def test_pinning_a_field_on_the_cause_side_shows_its_own_readers(visit):
    visit.asset("staging.payments", "fields?select=cause_ns-default_ds-raw.payments_fd-amount_cents")
    visit.link("Centre and pin").click()
    expect(visit.group("Target")).to_contain_text("raw.payments")
    expect(visit.group("Impact").locator("code")).to_have_text(["amount"])


def test_a_pinned_field_does_not_say_that_nothing_reads_it_where_something_may(visit, page):
    visit.asset("blind.source", "fields?field=id&pin=1")
    expect(page.get_by_text("Something that may read this was not understood.")).to_be_visible()


def test_a_field_shows_every_writer_and_branch_and_the_steps_inside_a_cte(visit):
    visit.asset("stock.level", "fields?field=units")
    for expression in ("l.units + c.units", "c.units * 12", "greatest(units, 0)", "144"):
        expect(visit.panel).to_contain_text(expression)
    visit.asset("marts.orders", "fields?field=amount")
    expect(visit.panel).to_contain_text("coalesce(sum(amount), 0)")


def test_a_filter_shows_its_condition(visit):
    visit.asset("staging.payments", "fields")
    visit.group("Target").get_by_role("button", name="all rows").click()
    expect(visit.panel).to_contain_text("state = 'settled'")


def test_fields_are_filtered_by_name_and_home_and_end_move_the_focus(visit, page):
    visit.asset("marts.customers", "fields")
    fields = visit.group("Target").locator(".field")
    fields.first.press("End")
    expect(fields.last).to_be_focused()
    page.keyboard.press("Home")
    expect(fields.first).to_be_focused()
    page.get_by_label("Filter the fields").fill("lifetime")
    expect(fields).to_have_text(["lifetime_value"])
    expect(visit.group("Cause").locator(".field")).to_have_text(["amount"])


def test_a_column_is_followed_across_all_its_hops_with_the_sql_of_each(visit, page):
    visit.asset("marts.customers", "fields?field=lifetime_value")
    visit.link("Trace it").click()
    assert visit.drawing_faults() == []
    steps = sorted(page.locator(".face").all(), key=lambda card: card.bounding_box()["x"])
    assert [card.text_content() for card in steps[:4]] == [
        "raw.paymentsamount_cents",
        "staging.paymentsamountTransformationamount_cents / 100.0",
        "marts.ordersamountAggregationround(coalesce(sum(amount), 0), 2)",
        "marts.customerslifetime_valueAggregationcoalesce(sum(amount), 0)",
    ]
    expect(visit.card("Sales teams")).to_contain_text("Reads it")


def test_a_trace_keeps_the_ends_that_tell_long_names_apart(visit, page):
    visit.asset("alike.source", "trace?field=id")
    assert visit.drawing_faults() == []
    for part in ("_emea", "_apac", "/eu/", "/us/"):
        expect(page.locator(".face").filter(has_text=part)).to_have_count(1)


def test_a_trace_says_where_it_is_cut_off(visit, page):
    visit.asset("hub.events", "trace?field=id")
    expect(page.get_by_text("Only the nearest 100 steps a side are drawn")).to_be_visible()
    expect(page.locator(".card")).to_have_count(101)
