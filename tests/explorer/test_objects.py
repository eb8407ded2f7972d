"""Objects: their list, their pages and their diagrams."""

import re

import pytest
from playwright.sync_api import expect

from tests.explorer.site import BIG

pytestmark = pytest.mark.xdist_group("explorer")


def test_an_object_type_and_an_object_have_diagrams_with_objects_beside_them(visit, page):
    visit.asset("Machine", "diagram", "OBJECT_TYPE")
    assert visit.drawing_faults() == []
    kinds = {"Credential", "Sync", "Dataset", "Time series", "Mapping", "Object type", "Link type", "Edit"}
    assert set(page.locator(".card .badge").all_text_contents()) == kinds
    visit.button("Show objects").click()
    expect(visit.button("+ 25 more")).to_be_visible()
    assert visit.drawing_faults() == []
    page.locator(".pill .open").first.click()
    expect(visit.region("Properties")).to_contain_text("M-0001")
    visit.link("Diagram").click()
    expect(visit.card("marts.machines")).to_be_visible()
    expect(page.locator(".pill")).to_have_count(1)


def test_a_value_leads_to_its_row_version_sync_origins_and_credential(visit, page):
    visit.open("/object?type=Customer&key=1001")
    expect(visit.explain("Lifetime value")).to_contain_text("marts.customers")
    visit.explain("Lifetime value").click()
    chain = (
        "Line 2.*marts.customers, version 3.*Snapshot.*Read from its source by owner.*raw.payments.amount_cents"
        ".*raw.payments, version 3Fetched with billing-export"
    )
    expect(visit.panel).to_contain_text(re.compile(chain))
    expect(visit.panel.locator(".formula").first).to_contain_text(
        re.compile("marts.customers.lifetime_value = .*sum")
    )
    page.get_by_text("Line 2", exact=True).click()
    expect(visit.region("Steps").get_by_text("Paper Window")).to_be_visible()


def test_an_objects_page_shows_nothing_that_an_earlier_answer_left_in_the_cache(visit, page):
    visit.open("/object?type=Customer&key=1001")
    expect(visit.explain("Lifetime value")).to_be_visible()
    page.get_by_role("main").get_by_role("link", name="Customer", exact=True).click()
    expect(page.get_by_role("row", name="Paper Window")).to_be_visible()
    held = []
    page.route("**/graphql", lambda route: held.append(route))
    with page.expect_request("**/graphql"):
        page.go_back()
    expect(page.get_by_role("row", name="Paper Window")).to_be_hidden()
    assert visit.explain("Lifetime value").count() == 0


def test_an_edit_shows_its_author_and_what_it_replaced_and_so_does_a_link(visit, page):
    visit.open("/object?type=Customer&key=1001&property=plan")
    expect(visit.panel).to_contain_text(re.compile("flagship plus.*By support-app.*upgrade"))
    expect(visit.region("It replaced")).to_contain_text(re.compile("starter.*raw.subscriptions.plan"))
    visit.region("Links").get_by_role("button").click()
    expect(visit.panel).to_contain_text("marts.customers.team_id")
    visit.open("/object?type=Customer&key=1002")
    visit.explain("the link team with west").click()
    expect(visit.panel).to_contain_text(re.compile("By support-app.*move"))


def test_a_point_shows_its_own_time_and_when_the_value_changed(visit):
    visit.open("/object?type=Machine&key=M-0001&property=boiler_celsius")
    expect(visit.panel).to_contain_text(
        re.compile("97.4The reading was taken at Sep 2[89], 2026.*Changed at ")
    )
    expect(
        visit.panel.get_by_role("img", name=re.compile(r"\d+ values between 91.3 and 97.4"))
    ).to_be_visible()


def test_a_values_panel_has_its_chart_trust_rows_and_history(visit):
    visit.open("/object?type=Customer&key=1001&property=lifetime_value")
    expect(visit.panel.get_by_role("img", name="3 values between 1631.5 and 1930.5")).to_be_visible()
    expect(visit.region("Trust")).to_contain_text("2 problems here or upstream")
    visit.button("Show what is wrong").click()
    expect(visit.region("Problems")).to_contain_text("orders_are_paid_for")
    expect(visit.region("History")).to_contain_text(re.compile("1889.5 → 1930.5.*a sync of marts.customers"))
    expect(visit.region("The rows behind it")).to_contain_text("Verified: these rows give this value")
    payments, cents = visit.region("raw.payments · version 3"), []
    column = payments.get_by_role("columnheader").all_inner_texts().index("amount_cents") + 1
    while True:
        cents += payments.locator(f"td:nth-child({column})").all_inner_texts()
        if (turn := payments.get_by_role("button", name="Next")).get_attribute("aria-disabled") == "true":
            break
        turn.click()
        expect(payments).to_contain_text(f"{len(cents) + 1}–")
    assert sum(map(int, cents)) == 193050


def test_objects_are_filtered_and_sorted(visit, page):
    visit.asset("Customer", "objects", "OBJECT_TYPE")
    expect(page.get_by_role("columnheader")).to_have_count(7)
    page.get_by_label("Property").select_option("lifetime_value")
    page.get_by_label("Comparison").select_option("gt")
    page.get_by_label("Value", exact=True).fill("3500")
    visit.button("Add condition").click()
    for _ in range(2):
        visit.button("Lifetime value").click()
    expect(page.get_by_role("columnheader", name="Lifetime value")).to_have_attribute(
        "aria-sort", "descending"
    )
    page.reload()
    visit.settle()
    values = list(map(float, page.locator("td.figure").all_inner_texts()))
    assert len(values) > 3 and min(values) > 3500 and values == sorted(values, reverse=True)
    visit.button("Remove: Lifetime value > 3500").click()
    page.get_by_label("Filter Objects").fill("paper win")
    expect(page.get_by_role("row")).to_have_text([re.compile("^idname"), re.compile("^1001Paper Window")])


def test_a_condition_that_the_api_refuses_says_why_and_can_be_removed(visit, page):
    visit.asset("Machine", "objects?where=shots:gt:many", "OBJECT_TYPE")
    expect(page.get_by_role("alert")).to_contain_text("many")
    visit.button("Remove: shots > many").click()
    expect(visit.row("M-0001")).to_be_visible()


def test_a_large_integer_keeps_its_digits(visit, page):
    visit.asset("Machine", f"objects?where=shots:eq:{BIG}", "OBJECT_TYPE")
    expect(visit.row("M-0002")).to_contain_text(str(BIG))
    visit.link("M-0002").click()
    visit.explain("shots").click()
    expect(visit.panel.locator(".quoted").first).to_have_text(str(BIG))
    expect(visit.region("History")).to_contain_text(f"→ {BIG}")
    expect(visit.panel.get_by_role("img", name=str(BIG))).to_be_visible()


def test_a_value_that_a_person_unset_says_who(visit, site):
    site.edit("Customer", "1004", unset=["city"])
    visit.open("/object?type=Customer&key=1004&property=city")
    expect(visit.panel.locator(".quoted").first).to_have_text("Unset by admin")


def test_a_long_text_does_not_break_the_keys_beside_it(visit, site):
    site.edit("Machine", "M-0003", set={"model": "a long description " * 60})
    visit.asset("Machine", "objects", "OBJECT_TYPE")
    heights = {visit.row(key).bounding_box()["height"] for key in ("M-0003", "M-0004")}
    assert len(heights) == 1


def test_all_of_an_objects_links_can_be_reached(visit, site):
    orders = site.ask('{ objectType(name: "Order") { objects(first: 130) { nodes { key } } } }')["objects"][
        "nodes"
    ]
    keys = [order["key"] for order in orders[100:]]
    for key in keys:
        site.link("Order", key, "customer", "1005")
    visit.open("/object?type=Customer&key=1005")
    links = visit.region("Linked from")
    links.get_by_role("button", name="Next").click()
    expect(links).to_contain_text("26–")
    links.get_by_label("Filter").fill(keys[-1])
    visit.explain(f"the link customer with {keys[-1]}").click()
    expect(visit.panel).to_contain_text(re.compile(f"{keys[-1]}.*By admin"))


def test_a_diagram_has_the_edit_that_made_an_object(visit, site):
    site.edit("Team", "islands", set={"name": "Island desk"})
    visit.open("/object?type=Team&key=islands&view=diagram")
    visit.expect_cards("Edit by admin", "Team", "Island desk")


def test_a_link_cards_chevron_leads_to_the_link(visit):
    visit.asset("Machine", "diagram", "OBJECT_TYPE")
    visit.link("Open customer").click()
    expect(visit.region("Links").get_by_role("cell")).to_have_text(
        ["customer", "Machine", "Customer", "Many to one"]
    )


def test_a_deleted_object_leads_to_its_history(visit, site, page):
    site.ask('mutation { deleteObject(type: "Machine", key: "M-0060") { id } }')
    visit.open("/object?type=Machine&key=M-0060")
    visit.link("See its history").click()
    expect(page.get_by_role("listitem").first).to_contain_text(re.compile("deleted.*an edit by admin"))
    site.ask('mutation { restoreObject(type: "Machine", key: "M-0060") { id } }')
