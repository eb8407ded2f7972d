"""What viewers see who may not see everything."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("explorer")


def test_a_viewer_of_objects_alone_sees_that_the_rest_is_hidden(visit, site, page):
    visit.open("/object?type=Customer&key=1001&property=lifetime_value", "support-app")
    expect(visit.panel).to_contain_text("You may not see")
    visit.settle()
    assert not re.search(r"marts\.|raw\.|-export", page.content())
    visit.link("Diagram").click()
    expect(visit.card("Customer")).to_be_visible()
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


def test_a_graph_that_the_depth_ends_on_a_hidden_step_says_so(visit, page):
    visit.asset("marts.orders", "graph?upstream=1&downstream=0", who="analytics-app")
    expect(page.get_by_text("A greater depth may show more behind the hidden steps")).to_be_visible()


def test_an_object_says_that_links_to_a_hidden_type_are_left_out(visit, site, page):
    site.ask(
        'mutation { defineGroup(input: {name: "desk", members: ["clerk"], view: {objectTypes: ["Customer", "Team"]}}) '
        "{ name } }"
    )
    site.tokens["clerk"] = site.token("clerk")
    visit.open("/object?type=Customer&key=1001", "clerk")
    expect(visit.region("Links")).to_contain_text("South desk")
    expect(page.get_by_text("2 kinds of link hidden from you")).to_be_visible()


def test_a_marked_property_is_called_hidden_in_the_list_and_cannot_be_asked_about(visit, page):
    visit.asset("Customer", "objects", "OBJECT_TYPE", "support-app")
    expect(visit.row("Paper Window").get_by_role("cell").nth(2)).to_have_text("Hidden")
    expect(visit.button("E-mail")).to_have_count(0)
    expect(page.get_by_label("Property")).not_to_contain_text("E-mail")


def test_a_chain_says_that_its_credential_is_hidden(visit, page):
    visit.open("/object?type=Customer&key=1001&property=lifetime_value", "analytics-app")
    expect(visit.region("Steps")).to_contain_text(
        "raw.payments, version 3Fetched with a credential that is hidden from you"
    )
    visit.settle()
    assert "-export" not in page.content()


def test_a_value_is_not_called_sound_where_its_problems_are_hidden(visit):
    visit.open("/object?type=Customer&key=1001&property=lifetime_value", "support-app")
    expect(visit.region("Trust")).to_contain_text(re.compile("2 problems.*2 of them are hidden from you"))


def test_an_impact_with_hidden_assets_is_not_complete(visit, page):
    visit.asset("raw.payments", "impact", who="analytics-app")
    expect(page.locator(".verdict")).to_contain_text(re.compile("Not complete.*1 more is hidden from you"))


def test_a_shared_link_shows_its_object_and_no_view_keeps_loading(visit, site, page):
    site.tokens["guest"] = site.ask('mutation { shareObject(type: "Customer", key: "1001") { secret } }')[
        "secret"
    ]
    visit.open("/", "guest")
    visit.link("Paper Window").click()
    expect(visit.region("Properties")).to_contain_text("Ghent")
    for view in ("History", "Diagram", "Customer", "Overview", "Diagram", "Graph", "Objects"):
        visit.link(view).click()
        visit.settle()
    expect(page.get_by_role("main")).to_contain_text("This shared link opens only Paper Window")
