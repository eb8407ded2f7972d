"""One session for all tabs of a browser, in Chromium."""

import time

import pytest
from playwright.sync_api import expect

from tests.browser import browser, needs_chromium, page  # noqa: F401
from tests.explorer.guarded import site  # noqa: F401
from tests.explorer.tabs import Playground, button, lasting_storage, problem, sign_in, token_field
from tests.servers import WEB

# ruff: noqa: F811
pytestmark = pytest.mark.xdist_group("signing-in")

CUSTOMER, MARKED = "/object?type=Customer&key=1001", "hello@paperwindow.example"


def opened(page, address):
    tab = page.context.new_page()
    tab.goto(address)
    return tab


def expect_marked(*tabs):
    for tab in tabs:
        expect(tab.get_by_text(MARKED).first).to_be_visible()


def expect_unmarked(tab, viewer="support-app"):
    expect(tab.get_by_role("banner").first).to_contain_text(viewer)
    expect(tab.get_by_role("main")).to_contain_text("Paper Window")
    assert "paperwindow.example" not in tab.content()


def stored(tab):
    return tab.evaluate("sessionStorage.length + localStorage.length")


def test_a_wrong_token_is_never_kept_and_signing_out_forgets_the_right_one(site, page):
    page.goto(site.url + CUSTOMER)
    sign_in(page, "hw_wrong", remember=True)
    expect(problem(page)).to_contain_text("did not accept")
    expect(token_field(page)).to_be_focused()
    expect(button(page, "Continue without a token")).to_have_count(0)
    assert stored(page) == 0

    page.route("**/graphql", lambda route: route.abort(), times=1)
    sign_in(page, site.tokens["admin"], remember=True)
    expect(problem(page)).to_contain_text("The server does not answer")
    assert stored(page) == 0

    sign_in(page, site.tokens["admin"])
    expect_marked(page)
    button(page, "Sign out").click()
    expect(token_field(page)).to_be_visible()
    assert stored(page) == 0
    sign_in(page, site.tokens["support-app"])
    expect_unmarked(page)


def test_signing_in_and_out_holds_for_every_tab_and_the_playground(site, page):
    page.goto(site.url + CUSTOMER)
    earlier = opened(page, site.url + CUSTOMER)
    expect(token_field(earlier)).to_be_visible()
    sign_in(page, site.tokens["admin"])
    away = opened(page, site.url + CUSTOMER)
    expect_marked(page, earlier, away)
    away.goto(f"{site.url}/healthz")
    playground = Playground(page.context.new_page(), site.url)
    expect(playground.viewer).to_have_text("admin")
    playground.run()
    playground.expect_result("amount_cents")
    assert site.tokens["admin"] not in lasting_storage(page)

    button(page, "Sign out").click()
    away.go_back()
    for tab in (earlier, away):
        expect(token_field(tab)).to_be_visible()
        assert MARKED not in tab.content()
    expect(button(playground.tab, "Sign in")).to_be_visible()
    expect(playground.operation).to_contain_text("lifetime_value")
    assert "amount_cents" not in playground.tab.content()
    playground.run()
    playground.expect_result("needs a token")


def test_a_remembered_session_outlives_its_tabs_until_one_signs_out(site, page):
    page.goto(site.url + CUSTOMER)
    sign_in(page, site.tokens["admin"], remember=True)
    expect_marked(page)
    page.close()
    away, other, leaving = (opened(page, site.url + CUSTOMER) for _ in range(3))
    expect_marked(away, other, leaving)
    away.goto(f"{site.url}/healthz")
    button(leaving, "Sign out").click()
    away.go_back()
    for tab in (away, other):
        expect(token_field(tab)).to_be_visible()
        assert MARKED not in tab.content()
        assert stored(tab) == 0


def test_a_session_outlives_its_first_tab_and_ends_with_its_last(site, page):
    page.goto(site.url + CUSTOMER)
    sign_in(page, site.tokens["admin"])
    second = opened(page, site.url + CUSTOMER)
    expect_marked(second)
    page.close()
    third = opened(second, site.url + CUSTOMER)
    expect_marked(third)
    second.close()
    third.close()
    expect(token_field(opened(third, site.url + CUSTOMER))).to_be_visible()


def test_a_tab_that_was_away_comes_back_as_whoever_has_signed_in_since(site, page):
    page.goto(site.url + CUSTOMER)
    sign_in(page, site.tokens["admin"])
    expect_marked(page)
    page.goto(f"{site.url}/healthz")
    other = opened(page, site.url + CUSTOMER)
    sign_in(other, site.tokens["support-app"])
    expect_unmarked(other)
    page.go_back()
    expect_unmarked(page)


def test_a_token_remembered_by_an_earlier_release_works_until_it_is_revoked(site, page):
    token, revoke = site.revocable("leaver")
    page.goto(f"{site.url}/healthz")
    page.evaluate("token => localStorage.setItem('headwater.token', token)", token)
    page.goto(site.url + CUSTOMER)
    other = opened(page, site.url + CUSTOMER)
    expect_marked(page, other)
    revoke()
    page.reload()
    for tab in (page, other):
        expect(problem(tab)).to_contain_text("expired or was revoked")
        assert MARKED not in tab.content()
        assert stored(tab) == 0
    sign_in(other, site.tokens["support-app"])
    expect_unmarked(page)


def test_a_jwt_signs_in_and_its_expiry_leads_to_the_form_and_back_to_the_same_address(site, page):
    page.goto(site.url + CUSTOMER)
    sign_in(page, site.provider.sign(exp=time.time() - 60))
    expect(problem(page)).to_contain_text("Signature has expired")

    # The server allows 30 s for clocks that differ.
    ends = int(time.time()) + 5
    sign_in(page, site.provider.sign(groups=["operators"], exp=ends - 30))
    expect(page.get_by_role("banner").first).to_contain_text("eve")
    time.sleep(max(0, ends - time.time()))
    page.reload()
    expect(problem(page)).to_contain_text("expired or was revoked")
    assert stored(page) == 0
    sign_in(page, site.provider.sign(sub="ada", groups=["operators"]))
    expect(page.get_by_role("banner").first).to_contain_text("ada")
    expect_marked(page)
    assert page.url == site.url + CUSTOMER


@needs_chromium
def test_a_server_that_needs_no_token_stays_open_after_a_wrong_one(headwater, page):
    with headwater.serving(HEADWATER_WRITE_PROCESS="false") as url:
        page.goto(f"{url}/healthz")
        page.evaluate("localStorage.setItem('headwater.token', 'hw_wrong')")
        page.goto(url)
        button(page, "Continue without a token").click()
        expect(page.get_by_role("banner").first).to_be_visible()
        button(page, "Sign in").click()
        sign_in(page, "hw_wrong", remember=True)
        expect(problem(page)).to_contain_text("did not accept")
        button(page, "Cancel").click()
        expect(page.get_by_role("banner").first).to_be_visible()
        assert stored(page) == 0

        playground = Playground(page, url)
        playground.expect_schema()
        playground.write("Operation", "subscription { lineageChanged { target { name } } }")
        playground.run()
        document = 'mutation($sql: String!) { importSql(sql: $sql, origin: "test") { __typename } }'
        playground.expect_event(
            lambda n: page.request.post(
                f"{url}/graphql",
                data={"query": document, "variables": {"sql": f"CREATE VIEW seen AS SELECT a FROM t{n}"}},
            ),
            '"name": "seen"',
        )


@needs_chromium
def test_the_form_fits_a_phone_passes_axe_and_works_by_keyboard_on_both_pages(site, page):
    def check_form():
        expect(token_field(page)).to_be_focused()
        page.keyboard.type("hw_wrong\n")
        expect(problem(page)).to_contain_text("did not accept")
        page.evaluate((WEB / "node_modules" / "axe-core" / "axe.min.js").read_text("utf-8"))
        backgrounds = set()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("async () => (await axe.run()).violations") == []
            assert page.evaluate("document.documentElement.scrollWidth") == 390
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2

    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(site.url + CUSTOMER)
    check_form()

    playground = Playground(page, site.url)
    page.get_by_role("link", name="Headwater").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    check_form()
    page.keyboard.press("Escape")
    expect(button(page, "Sign in")).to_be_focused()
    expect(page).to_have_title("Headwater playground")
    page.keyboard.press("Enter")
    expect(token_field(page)).to_be_focused()
    page.keyboard.insert_text(site.provider.sign(sub="somebody.with.a.long.name@subsidiary.example.com"))
    page.keyboard.press("Enter")
    expect(playground.viewer).to_contain_text("somebody")
    for control in (playground.viewer, button(page, "Sign out"), page.get_by_label("Run operation")):
        expect(control).to_be_in_viewport(ratio=1)
