import httpx
from playwright.sync_api import expect

from tests.browser import browser, page  # noqa: F401
from tests.server.routes.guides import examples

SLOW = {"timeout": 60_000}


def test_the_playground_runs_its_tabs_with_no_network_beyond_the_server(headwater, page):  # noqa: F811
    with headwater.serving(command="demo") as url:
        page.goto(f"{url}/playground", **SLOW)
        result, run = page.get_by_role("region", name="Result Window"), page.get_by_label("Run operation")
        expect(page.get_by_role("region", name="Operation Editor")).to_contain_text("lifetime_value", **SLOW)
        expect(page.get_by_role("contentinfo")).to_contain_text("types", **SLOW)
        run.click()
        expect(result).to_contain_text("amount_cents", **SLOW)

        page.get_by_role("button", name="Watch", exact=True).click()
        with page.expect_websocket(**SLOW):
            run.click()
        # The protocol does not acknowledge a subscription, so the edit is repeated until it is heard.
        for _ in range(100):
            httpx.post(f"{url}/graphql", json={"query": examples()["Edit"]}, trust_env=False, timeout=60)
            page.wait_for_timeout(300)
            if "Ghent" in result.inner_text():
                break
        expect(result).to_contain_text("Ghent")
