"""Every view by keyboard, in a narrow window, and as axe judges it."""

import pytest
from playwright.sync_api import expect

from tests.explorer.views import VIEWS, open_view

pytestmark = pytest.mark.xdist_group("explorer")


NARROW = {"width": 390, "height": 800}


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_passes_axe_in_both_themes_and_fits_a_narrow_window(visit, page, view):
    open_view(visit, view)
    assert visit.accessibility_faults() == []
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(NARROW)
    visit.settle()
    assert visit.accessibility_faults() == []
    too_wide = """() => [...document.querySelectorAll("html, main, .page, .panel, .toolbar, .heading, .top-bar")]
      .filter(box => box.scrollWidth > box.clientWidth).map(box => box.className || box.tagName)"""
    assert page.evaluate(too_wide) == []


def tab_to(page, element):
    """Press Tab until the element has the focus."""
    expect(element).to_be_attached()
    target = element.element_handle()
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {element}")


def test_the_keyboard_alone_finds_a_dataset_and_opens_an_edge(visit, page):
    visit.open("/")
    expect(page.get_by_role("combobox")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("staging.teams")
    page.keyboard.press("Enter")
    expect(page).to_have_title("staging.teams · Headwater")
    card = visit.card("staging.teams")
    tab_to(page, card)
    page.keyboard.press("Enter")
    expect(visit.panel).to_be_focused()
    page.keyboard.press("Escape")
    expect(card).to_be_focused()
    edge = visit.button("Edge from raw.teams to staging.teams")
    tab_to(page, edge)
    page.keyboard.press("Enter")
    expect(visit.panel).to_contain_text("CREATE VIEW staging.teams")
    page.keyboard.press("Escape")
    expect(edge).to_be_focused()


def test_the_keyboard_alone_gets_from_a_column_to_what_dropping_it_breaks(visit, page):
    visit.open("/")
    expect(page.get_by_role("combobox")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("amount_cents")
    page.keyboard.press("Enter")
    field = visit.field("target_ns-default_ds-raw.payments_fd-amount_cents")
    expect(visit.panel).to_contain_text("amount_cents")
    tab_to(page, visit.link("Its impact"))
    page.keyboard.press("Escape")
    expect(field).to_be_focused()
    page.keyboard.press("Enter")
    for control in (visit.link("Its impact"), visit.button("Drop it")):
        tab_to(page, control)
        page.keyboard.press("Enter")
    expect(visit.group("Review")).to_contain_text("Something breaks")


def test_the_keyboard_keeps_its_place_on_the_last_page_and_can_leave_the_editor(visit, page):
    visit.asset("Customer", "objects", "OBJECT_TYPE")
    visit.button("Next").press("Enter")
    expect(page.get_by_text("51–59 of 59")).to_be_attached()
    visit.settle()
    expect(visit.button("Next")).to_be_focused()
    visit.open("/sql")
    expect(page.get_by_role("textbox", name="SQL")).to_be_focused()
    tab_to(page, visit.button("Try an example"))


def test_in_a_narrow_window_a_card_with_the_focus_is_in_view(visit, page):
    page.set_viewport_size(NARROW)
    visit.asset("chain.s03", "graph")
    visit.settle()
    for name in ("chain.s03", "chain.s00", "chain.s06"):
        tab_to(page, visit.card(name))
        expect(visit.card(name)).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("Enter")
    expect(visit.panel).to_be_in_viewport()
    expect(visit.card("chain.s06")).to_be_in_viewport(ratio=0.99)


def test_in_a_narrow_window_matches_keys_and_names_stay_whole(visit, page):
    page.set_viewport_size(NARROW)
    visit.asset("Machine", "objects", "OBJECT_TYPE")
    lines = "element => element.getClientRects().length"
    assert visit.link("M-0001").evaluate(lines) == 1
    page.get_by_role("combobox", name="Search").fill("marts.cus")
    name = page.get_by_role("option").first.get_by_text("marts.customers")
    expect(name).to_be_in_viewport(ratio=0.99)
    assert name.evaluate("name => name.scrollWidth <= name.clientWidth && name.clientHeight < 30")
