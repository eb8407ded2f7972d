"""A dataset's overview and versions."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("explorer")


def test_the_overview_has_owners_checks_use_and_descriptions(visit):
    visit.asset("marts.orders", "overview")
    expect(visit.region("About")).to_contain_text("Analytics analytics@alder.example")
    expect(visit.region("Checks").get_by_role("listitem").first).to_contain_text(
        "orders_are_paid_for on amount failed for 22 rows"
    )
    expect(visit.region("Use")).to_contain_text(re.compile("Reads35.*finance"))
    visit.asset("marts.customers", "overview")
    expect(visit.row("lifetime_value")).to_contain_text("All that the café has paid")


def test_the_overview_does_not_call_a_dataset_sound_that_nothing_checks(visit):
    visit.asset("chain.s03", "overview")
    expect(visit.region("Trust").locator(".verdict")).to_have_attribute("data-tone", "unknown")
    expect(visit.region("Trust")).to_contain_text("No check that you can see has passed")


def test_versions_have_a_chart_of_their_rows_and_each_a_diff(visit, page):
    visit.asset("raw.payments", "versions")
    expect(page.get_by_role("img", name="3 values between 443 and 502")).to_be_visible()
    expect(visit.row("Version 3")).to_contain_text("50226 addedFetched with billing-export")
    visit.button("Version 3").click()
    diff = visit.region("Rows that differ")
    expect(diff).to_contain_text(re.compile("26 added, 0 changed and 0 removed since version 2.*1–10 of 26"))
    visit.asset("marts.customers", "versions?version=3")
    expect(diff.get_by_role("listitem").first).to_contain_text(re.compile("Changed 1001.*1889.50 → 1930.50"))
    expect(diff.get_by_role("listitem").first).not_to_contain_text("Paper Window")


def test_a_version_that_a_pipeline_reported_says_that_its_rows_are_elsewhere(visit, site):
    site.report_run("loader", "far.source", "far.table")
    visit.asset("far.table", "versions?version=1")
    expect(visit.panel).to_contain_text(re.compile("Written by loader.*stored elsewhere"))
