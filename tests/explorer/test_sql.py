"""The SQL page."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("explorer")


def test_pasted_sql_shows_its_column_lineage_and_problems_and_survives_a_reload(visit, page):
    visit.open("/sql")
    page.get_by_role("textbox", name="SQL").fill(
        "select lower(name) as n, region as n from raw.teams;\nselec 1"
    )
    expect(page.get_by_role("alert")).to_contain_text("Line 2")
    page.reload()
    expect(visit.group("Gives").locator(".field")).to_have_text(["n", "n"])
    visit.group("Gives").locator(".field").last.click()
    expect(visit.group("Reads").locator("[data-state=lit]")).to_have_text(["region"])


def test_a_problem_is_marked_in_its_place_until_it_is_mended(visit, page):
    visit.open("/sql")
    editor = page.get_by_role("textbox", name="SQL")
    editor.fill("select 1;\nselect '😀', nowhere from raw.teams")
    expect(page.locator(".cm-lintRange-error")).to_have_text("nowhere")
    expect(page.locator(".cm-lineNumbers .cm-gutterElement:visible")).to_have_text(["1", "2"])
    page.get_by_role("button", name="Line 2, column").click()
    page.keyboard.type("name")
    expect(visit.group("Reads").last).to_contain_text("raw.teamsname")
    expect(page.locator(".cm-lintRange-error")).to_have_count(0)


def test_the_example_has_no_problems_and_shows_its_condition(visit, page):
    visit.open("/sql")
    visit.button("Try an example").click()
    visit.group("Reads").get_by_role("button", name="status").click()
    expect(visit.panel).to_contain_text("o.status = 'paid'")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_skipping_to_the_content_keeps_the_text(visit, page):
    visit.open("/sql#sql=select+name+from+raw.teams")
    expect(page.get_by_role("textbox", name="SQL")).to_be_focused()
    visit.link("Skip to the content").press("Enter")
    expect(page.get_by_role("main")).to_be_focused()
    page.reload()
    expect(page.get_by_role("textbox", name="SQL")).to_have_text("select name from raw.teams")


def test_the_last_analysis_is_marked_as_old_while_a_request_hangs(visit, page):
    visit.open("/sql#sql=select+name+from+raw.teams")
    expect(visit.group("Gives")).to_contain_text("name")
    page.route("**/graphql", lambda route: None)
    with page.expect_request("**/graphql"):
        page.get_by_role("textbox", name="SQL").fill("select region from raw.teams")
    expect(page.get_by_text("Updating. What is faded is the last answer.")).to_be_visible()
    expect(visit.region("Statements")).to_have_css("opacity", "0.5")


def test_an_edit_of_stored_sql_is_reviewed(visit, site, page):
    site.import_sql("CREATE VIEW edited AS SELECT name, region FROM raw.teams", "edited.sql")
    site.import_sql("CREATE VIEW reader AS SELECT region FROM edited", "reader.sql")
    visit.asset("edited", "graph")
    visit.button("Edge from raw.teams to edited").press("Enter")
    visit.link("Review an edit of this script").click()
    review = visit.group("Review")
    expect(review).to_contain_text("Safe")
    page.get_by_role("textbox", name="SQL").fill("CREATE VIEW edited AS SELECT name FROM raw.teams")
    expect(review).to_contain_text(re.compile("Something breaks.*Drop edited region.*reader Breaks"))
    page.reload()
    expect(review).to_contain_text("Something breaks")
    visit.button("Back to the stored text").click()
    expect(review).to_contain_text("Safe")
    visit.link("SQL").click()
    visit.link("reader.sql").click()
    expect(page.get_by_role("textbox", name="SQL")).to_contain_text("CREATE VIEW reader")
