"""What a user does in a browser tab: with the sign-in form, and in the playground."""

import json
import re

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def token_field(tab):
    return tab.get_by_label("Token", exact=True)


def problem(tab):
    """The form's message. The playground's editor has alerts of its own."""
    return tab.locator("form").get_by_role("alert")


def sign_in(tab, token, remember=False):
    token_field(tab).fill(token)
    tab.get_by_label("Stay signed in").set_checked(remember)
    button(tab, "Sign in").click()


def lasting_storage(tab):
    """All cookies and local storage, as text."""
    return json.dumps(tab.context.storage_state())


class Playground:
    def __init__(self, tab, url, token=None):
        self.tab = tab
        tab.emulate_media(reduced_motion="reduce")
        self.operation = tab.get_by_role("region", name="Operation Editor")
        self.result = tab.get_by_role("region", name="Result Window")
        self.status = tab.get_by_role("contentinfo")
        self.viewer = tab.locator(".playground-viewer")
        if token:
            tab.add_init_script(f"sessionStorage.setItem('headwater.token', '{token}')")
        tab.goto(f"{url}/playground")
        expect(self.operation).to_contain_text("lifetime_value")

    def run(self, example=None):
        if example:
            button(self.tab, example).click()
        self.tab.get_by_label("Run operation").click()

    def write(self, editor, text):
        """Paste over all that is in the Operation, Variables or Headers editor."""
        area = self.operation
        if editor != "Operation":
            if (show := button(self.tab, "Show editor tools")).is_visible():
                show.click()
            area = self.tab.locator(".graphiql-var-headers-strip")
            area.get_by_text(editor, exact=True).click()
        area.locator(".monaco-editor:visible").click()
        self.tab.keyboard.press("ControlOrMeta+a")
        self.tab.evaluate(
            """text => {
              const clipboardData = new DataTransfer();
              clipboardData.setData("text/plain", text);
              document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
            }""",
            text,
        )

    def authorize(self, token):
        self.write("Headers", json.dumps({"Authorization": f"Bearer {token}"}))

    def expect_schema(self):
        expect(self.status).to_contain_text(re.compile(r"[1-9]\d* types"))

    def expect_result(self, text):
        # The editor wraps lines where it likes, and draws spaces as no-break spaces.
        expect(self.result).to_contain_text(re.compile(r"\s*".join(map(re.escape, text.replace(" ", "")))))

    def expect_event(self, cause, text):
        """The protocol does not acknowledge a subscription, so `cause(n)` is repeated until it is heard."""
        for attempt in range(100):
            cause(attempt)
            self.tab.wait_for_timeout(100)
            if "data" in self.result.inner_text():
                break
        self.expect_result(text)
