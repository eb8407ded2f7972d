"""The playground in Chromium, against a demo that needs a token."""

import json
import time

import pytest
from playwright.sync_api import expect

from headwater.server.routes.pages import STATIC
from tests.browser import browser, page  # noqa: F401
from tests.explorer.guarded import site  # noqa: F401
from tests.explorer.nginx import tls_proxy
from tests.explorer.tabs import Playground, button, lasting_storage, problem, sign_in

# ruff: noqa: F811
pytestmark = pytest.mark.xdist_group("signing-in")

EDIT = 'mutation($set: JSON) { editObject(type: "Customer", key: "1004", set: $set) { properties } }'
LARGE, LONG = "9007199254740993", "0.12345678901234567890123"


def expect_an_edit_to_be_heard(playground, site):
    playground.expect_event(lambda _: site.ask(EDIT, set={"city": f"Ghent {time.time()}"}), "Ghent")


def load_workers_from_disk(page):
    """The editor starts its workers when it likes, and throws if the proxy has been stopped by then."""
    page.context.route(
        "**/_assets/*.worker-*",
        lambda route: route.fulfill(path=STATIC / "_assets" / route.request.url.rpartition("/")[2]),
    )


def test_a_token_in_the_headers_editor_loads_the_schema_and_serves_every_editor_tab(site, page):
    playground = Playground(page, site.url)
    playground.expect_result("needs a token. Press Sign in")
    playground.authorize(site.tokens["admin"])
    playground.expect_schema()
    expect(playground.viewer).to_have_text("admin (Headers)")
    expect(playground.result).not_to_contain_text("token")
    playground.run()
    playground.expect_result("amount_cents")
    playground.run("Watch")
    expect_an_edit_to_be_heard(playground, site)

    button(page, "Graph").click()
    playground.authorize(site.tokens["support-app"])
    playground.run()
    playground.expect_result('"dataset": null')
    button(page, "Value").click()
    expect(playground.viewer).to_have_text("admin (Headers)")
    button(page, "Impact").click()
    expect(playground.viewer).to_have_text("support-app (Headers)")

    playground.write("Operation", "{ objectTy")
    page.keyboard.press("Control+Space")
    expect(page.get_by_role("listbox", name="Suggest")).to_contain_text("objectTypes")
    kept = lasting_storage(page)
    assert "graphiql:queries" in kept
    assert not any(token in kept for token in site.tokens.values())


def test_a_subscription_that_is_refused_says_why_at_once(site, page):
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket))
    playground = Playground(page, site.url)
    playground.expect_result("needs a token")
    button(page, "Watch").click()
    expect(playground.result).not_to_contain_text("token")
    playground.run()
    playground.expect_result("needs a token. Press Sign in")

    playground.authorize("hw_wrong")
    expect(playground.viewer).to_have_text("Token refused (Headers)")
    playground.expect_result("refused the token in the Headers editor")
    with page.expect_websocket():
        playground.run()
    playground.expect_result("Correct or remove it. The token is unknown, expired or revoked.")
    assert len(sockets) == 2

    playground.write("Headers", '{"Authorization": "Bearer hw_…"}')
    playground.run("Value")
    playground.expect_result("a character that HTTP does not allow")


def test_the_playground_signs_in_and_out_for_the_explorer_too_and_notices_a_revocation(site, page):
    token, revoke = site.revocable("visitor")
    explorer = page.context.new_page()
    explorer.goto(f"{site.url}/object?type=Customer&key=1001")
    playground = Playground(page, site.url)
    button(page, "Sign in").click()
    sign_in(page, token)
    expect(playground.viewer).to_have_text("visitor")
    expect(button(explorer, "Sign out")).to_be_visible()
    playground.expect_schema()
    playground.run("Watch")
    expect_an_edit_to_be_heard(playground, site)

    revoke()
    site.ask(EDIT, set={"city": "Bruges"})
    for tab in (page, explorer):
        expect(problem(tab)).to_contain_text("expired or was revoked")
    sign_in(page, site.tokens["admin"], remember=True)
    expect(playground.operation).to_contain_text("objectChanged")
    assert "Ghent" not in playground.result.inner_text()

    with page.expect_websocket() as opened:
        playground.run()
    expect_an_edit_to_be_heard(playground, site)
    with opened.value.expect_event("close"):
        button(page, "Sign out").click()
    expect(explorer.get_by_label("Token")).to_be_visible()


def test_numbers_keep_their_digits_in_variables_results_and_events(site, page):
    playground = Playground(page, site.url, site.tokens["admin"])
    playground.write("Operation", EDIT)
    playground.write(
        "Variables",
        f'{{"set": {{"lifetime_value": {LARGE}, /* odd */ "city": "a//b,}}",}}, // unused:\n"ratio": {LONG}}}',
    )
    with page.expect_request(lambda request: "editObject" in (request.post_data or "")) as sent:
        playground.run()
    assert json.loads(sent.value.post_data, parse_float=str)["variables"] == {
        "set": {"lifetime_value": int(LARGE), "city": "a//b,}"},
        "ratio": LONG,
    }
    playground.expect_result(f'"lifetime_value": {LARGE}')

    playground.run("Watch")
    playground.expect_event(
        lambda n: site.ask(EDIT, set={"city": f"Ghent {n}"}), f'"lifetime_value": {LARGE}'
    )

    # The demo holds no decimal that is longer than a float.
    answer = f'{{"data": {{"rows": [{{"large": {LARGE}, "long": {LONG}}}]}}}}'
    page.route("**/graphql", lambda route: route.fulfill(body=answer, content_type="application/json"))
    playground.run("Graph")
    playground.expect_result(f'"long": {LONG}')
    page.get_by_text("Table", exact=True).click()
    expect(page.get_by_role("cell")).to_have_text([LARGE, LONG])


def test_a_subscription_works_through_the_documented_tls_proxy_and_says_when_it_is_lost(site, page, tmp_path):
    load_workers_from_disk(page)
    with tls_proxy(site.url, tmp_path) as url:
        playground = Playground(page, url, site.provider.sign(groups=["operators"]))
        assert "default-src 'self'" in page.request.get(page.url).headers["content-security-policy"]
        playground.expect_schema()
        with page.expect_websocket() as opened:
            playground.run("Watch")
        assert opened.value.url == f"wss{url.removeprefix('https')}/graphql"
        expect_an_edit_to_be_heard(playground, site)
    playground.expect_result("The connection was lost")
    playground.run("Value")
    playground.expect_result("The server does not answer")


def test_a_proxy_that_drops_websockets_and_a_server_that_goes_silent_are_named(site, page, tmp_path):
    def acknowledge_only(socket):
        socket.on_message(lambda text: "connection_init" in text and socket.send('{"type":"connection_ack"}'))

    with tls_proxy(site.url, tmp_path, without="proxy_set_header Upgrade $http_upgrade;") as url:
        playground = Playground(page, url, site.tokens["admin"])
        playground.run("Watch")
        playground.expect_result("any proxy passes WebSockets on")
        page.close()

    tab = page.context.new_page()
    tab.route_web_socket("**/graphql", acknowledge_only)
    tab.clock.install()
    playground = Playground(tab, site.url, site.tokens["admin"])
    playground.run("Watch")
    for _ in range(3):
        tab.wait_for_timeout(200)
        tab.clock.fast_forward(10_000)
    playground.expect_result("The connection was lost")
