"""Impact, its CSV, and what a change to a column would do."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import needs_chromium
from tests.explorer.site import HUB_READERS

pytestmark = pytest.mark.xdist_group("explorer")


def downloaded(visit, button="Download CSV"):
    with visit.page.expect_download() as download:
        visit.button(button).click()
    data = Path(download.value.path()).read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    return download.value.suggested_filename, list(csv.DictReader(data.decode("utf-8-sig").splitlines()))


def test_the_impact_of_a_column_tells_values_from_rows(visit, page):
    visit.asset("raw.payments", "impact")
    page.get_by_label("If this changes").select_option("state")
    expect(page.get_by_role("row", name="staging.payments")).to_contain_text("Rows changeFilter")
    page.get_by_label("If this changes").select_option("amount_cents")
    expect(page.get_by_role("row", name="marts.customers")).to_contain_text(
        re.compile("Values.*lifetime_value")
    )


@needs_chromium
def test_the_csv_holds_more_than_the_page_shown_and_its_cells_stay_text(visit):
    visit.asset("sheet.source", "impact?field=id")
    cells = {row["name"]: row["fields"] for row in downloaded(visit)[1]}
    assert cells == {"'=1+1": "'007", "'+sum": "'SEPT2", 'café, "au" lait': "id"}
    visit.asset("hub.events", "impact")
    assert len(downloaded(visit)[1]) == HUB_READERS


@needs_chromium
def test_a_complete_impact_says_so_and_names_the_owners(visit, page):
    visit.asset("raw.payments", "impact?field=amount_cents")
    expect(page.get_by_text("Complete: raw.payments.amount_cents reaches 11 assets")).to_be_visible()
    expect(page.get_by_role("definition")).to_contain_text("Finance finance@alder.example")
    name, rows = downloaded(visit)
    assert name == "impact-raw.payments.amount_cents.csv"
    assert {(row["complete"], row["gaps"]) for row in rows} == {("yes", "")}
    assert {row["name"]: row["owners"] for row in rows}["marts.orders"] == "analytics@alder.example"


@needs_chromium
def test_an_empty_impact_with_a_blind_spot_is_not_called_safe(visit, page):
    visit.asset("blind.source", "impact?field=id")
    expect(page.get_by_text("Not complete: could not tell what reads blind.source.id")).to_be_visible()
    expect(visit.region("Blind spots")).to_contain_text("In blind.sql, line 1")
    name, (row,) = downloaded(visit)
    assert name == "impact-blind.source.id-incomplete.csv"
    assert (row["name"], row["complete"]) == ("", "no")
    assert row["gaps"] == "Something that may read this was not understood."


def test_a_hubs_impact_is_filtered_by_name(visit, page):
    visit.asset("hub.events", "impact")
    expect(visit.region("Affected")).to_contain_text("1–100 of 2,000")
    page.get_by_label("Filter Affected").fill("zlast")
    expect(visit.region("Affected").get_by_role("link")).to_have_text(["spoke.zlast"])


@needs_chromium
def test_a_drop_names_the_owners_that_a_change_of_values_would_not_reach(visit, page):
    visit.asset("raw.payments", "impact?field=method&change=DROP")
    expect(page.locator(".verdict").first).to_contain_text(
        re.compile("reaches 1 asset.*for a change to its values")
    )
    expect(visit.group("Review")).to_contain_text("analytics@alder.example")
    rows = {row["name"]: row for row in downloaded(visit, "Download consequences")[1]}
    assert (rows["marts.orders"]["outcome"], rows["marts.orders"]["verdict"]) == ("BLOCKED", "BREAKS")
    assert rows["marts.orders"]["owners"] == "analytics@alder.example"


def test_what_if_a_column_is_dropped_renamed_or_retyped(visit, page):
    visit.asset("stock.counted", "impact?field=shelf")
    review = visit.group("Review")
    visit.button("Drop it").click()
    expect(review).to_contain_text("Safe")
    page.get_by_label("If this changes").select_option("units")
    expect(review).to_contain_text(re.compile("Something breaks.*stock.level.*Breaks"))
    visit.asset("raw.payments", "impact?field=amount_cents")
    visit.button("Rename it").click()
    page.get_by_label("New name").fill("cents")
    page.keyboard.press("Enter")
    expect(review).to_contain_text(re.compile("Something breaks.*staging.payments.*cents"))
    visit.button("Retype it").click()
    expect(review).to_have_count(0)
    page.get_by_label("New type").fill("bigint")
    visit.button("Ask").click()
    expect(review).to_contain_text("staging.payments")
