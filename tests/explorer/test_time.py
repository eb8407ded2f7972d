"""The chosen time, which every view and link honours."""

import re
import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from tests.explorer.site import now

pytestmark = pytest.mark.xdist_group("explorer")


@pytest.fixture(scope="module")
def then(site):
    """A time at which `moving` read `old_source`. Now it reads `new_source`."""
    site.import_sql("CREATE TABLE old_source (a int); CREATE TABLE new_source (a int)", "sources")
    site.import_sql("CREATE VIEW moving AS SELECT a FROM old_source", "moving")
    time.sleep(1.1)  # The picker counts in whole seconds.
    instant = now()
    site.import_sql("CREATE VIEW moving AS SELECT a, a + 1 AS added FROM new_source", "moving")
    return instant


def test_a_time_that_is_typed_shows_the_graph_as_it_was(visit, page, then):
    visit.asset("moving", "graph?at=2999-01-01T00:00:00Z")
    visit.expect_cards("new_source", "moving")
    local = datetime.fromisoformat(then).astimezone()
    page.get_by_label("As of").fill(local.strftime("%Y-%m-%dT%H:%M:%S").removesuffix(":00"))
    expect(visit.card("old_source")).to_be_visible()
    visit.expect_cards("old_source", "moving")
    visit.link("Fields").click()
    expect(visit.group("Cause")).to_contain_text("old_source")
    visit.button("Back to now").click()
    expect(visit.group("Cause")).to_contain_text("new_source")


def test_the_time_bar_lists_the_changes_and_steps_between_them(visit, page, then):
    visit.asset("moving", "graph")
    visit.button("Go back in time").click()
    expect(page.get_by_label("Last change by then").get_by_role("option")).to_have_text(
        [re.compile(": moving$")] * 2
    )
    visit.button("Earlier change").click()
    expect(visit.card("old_source")).to_be_visible()
    visit.button("Later change").click()
    expect(visit.card("new_source")).to_be_visible()


def test_now_is_never_drawn_from_an_earlier_answer(visit, site):
    site.import_sql("CREATE VIEW fresh AS SELECT a FROM first_source", "fresh")
    visit.asset("fresh", "graph")
    visit.expect_cards("first_source", "fresh")
    visit.button("Go back in time").click()
    site.import_sql("CREATE VIEW fresh AS SELECT a FROM second_source", "fresh")
    visit.button("Back to now").click()
    expect(visit.card("second_source")).to_be_visible()
    visit.link("Overview").click()
    site.import_sql("CREATE VIEW fresh AS SELECT a FROM third_source", "fresh")
    visit.link("Graph").click()
    expect(visit.card("third_source")).to_be_visible()


def test_overview_trace_and_impact_show_the_chosen_time(visit, page, then):
    visit.asset("moving", f"overview?at={then}")
    expect(visit.region("Reads").get_by_role("link")).to_have_text(["old_source"])
    expect(visit.region("Columns").get_by_role("link")).to_have_text(["a"])
    expect(visit.region("Trust").locator("header")).to_contain_text("today")
    visit.link("old_source").click()
    expect(page).to_have_title("old_source · Headwater")
    visit.link("Impact").click()
    expect(visit.region("Affected")).to_contain_text("moving")
    page.get_by_label("If this changes").select_option("a")
    visit.link("Trace").click()
    expect(page.locator(".face")).to_contain_text(["old_source", "moving"])
    visit.link("Impact").click()
    visit.button("Back to now").click()
    expect(page.get_by_text("Complete: nothing reads old_source.a")).to_be_visible()


def test_every_link_keeps_the_time(visit, site, page, then):
    edge = f"{site.id_of('old_source')}.{site.id_of('moving')}"
    views = [
        f"graph?select={edge}&",
        "fields?field=a&",
        "overview?",
        "trace?field=a&",
        "impact?",
        "versions?",
    ]
    paths = [
        *(f"/assets/{site.id_of('moving')}/{view}" for view in views),
        "/?",
        "/object?type=Customer&key=1001&",
    ]
    for path in paths:
        visit.open(f"{path}at={then}")
        visit.settle()
        links = page.locator("a[href^='/']:not([href='/playground'])")
        assert links.count() > 5
        assert (
            links.evaluate_all("links => links.filter(a => !new URL(a).searchParams.has('at')).map(String)")
            == []
        )


def test_a_chevron_in_fields_opens_the_neighbour_on_the_field_that_was_followed(visit, then):
    visit.asset("moving", f"fields?field=a&at={then}")
    visit.link("Open old_source").click()
    expect(visit.field("target_ns-default_ds-old_source_fd-a")).to_have_attribute("aria-pressed", "true")
    expect(visit.group("Impact")).to_contain_text("moving")


def test_an_impact_from_before_the_import_is_not_called_complete(visit, page):
    visit.asset("raw.teams", "impact?at=2001-01-01T00:00:00Z")
    expect(page.locator(".verdict")).to_contain_text("No reader of raw.teams was known at that time")


def test_an_address_with_a_wrong_time_says_so(visit, page):
    visit.asset("raw.teams", "graph?at=yesterday")
    expect(page.get_by_text("“yesterday” is not a time, so this shows today.")).to_be_visible()


def test_an_object_shows_its_values_and_links_as_they_were(visit, site, page):
    site.link("Customer", "1002", "team", "north")
    visit.open("/object?type=Customer&key=1002&view=history")
    page.get_by_role("listitem").filter(has_text="The object was created").get_by_role("link").first.click()
    expect(visit.region("Links")).to_contain_text("teamwest")
    expect(visit.region("Properties")).to_contain_text(re.compile("Malmö.*1966"))
    visit.explain("Lifetime value").click()
    expect(visit.region("Steps")).to_contain_text("marts.customers, version 1")
    visit.button("Back to now").click()
    expect(visit.region("Links")).to_contain_text("teamNorth")
    expect(visit.region("Properties")).to_contain_text(re.compile("Bruges.*2395.5"))
    site.link("Customer", "1002", "team", "west")
    visit.open("/object?type=Customer&key=1002&at=2001-01-01T00:00:00Z")
    expect(page.get_by_text("It did not exist at that time")).to_be_visible()
