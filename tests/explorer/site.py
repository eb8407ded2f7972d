"""The demo as the explorer's tests see it, with a few awkward datasets added."""

import httpx
from playwright.sync_api import expect

SCRIPT = "<script>alert(1)</script>"
MARKUP = "<img src=x onerror=alert(2)>"
HUB_READERS = 120

_AWKWARD = f"""
CREATE VIEW "{SCRIPT}" AS SELECT name AS "{MARKUP}" FROM raw.teams;

CREATE TABLE sheet.source (id int);
CREATE VIEW "=1+1" AS SELECT id AS "007" FROM sheet.source;
CREATE VIEW "+sum" AS SELECT id AS "SEPT2" FROM sheet.source;
CREATE VIEW "café, ""au"" lait" AS SELECT id FROM sheet.source;

CREATE TABLE ledger (amount int, "a b" int, "a-b" int, "a~20~b" int, "x_fd-y" int);
UPDATE ledger SET "a b" = amount + 1 WHERE "a-b" > 0;
CREATE VIEW "ledger_fd-x" AS SELECT "x_fd-y" AS y FROM ledger;

CREATE TABLE hub.events (id int);
""" + "".join(f"CREATE VIEW spoke.v{n:03} AS SELECT id FROM hub.events;" for n in range(HUB_READERS))


class Site:
    def __init__(self, url):
        self.url = url
        self.tokens = {}
        self.tokens["admin"] = self._token("admin", admin=True)
        for member in ("support-app", "analytics-app"):
            self.tokens[member] = self._token(member)
        self.import_sql(_AWKWARD, "awkward")

    def ask(self, document, **variables):
        """The value of the only root field, as an administrator."""
        headers = {"authorization": f"Bearer {self.tokens['admin']}"} if self.tokens else {}
        body = {"query": document, "variables": variables}
        response = httpx.post(f"{self.url}/graphql", json=body, headers=headers, timeout=120).json()
        assert "errors" not in response, response
        (value,) = response["data"].values()
        return value

    def _token(self, principal, admin=False):
        document = "mutation($p: String!, $a: Boolean!) { createToken(principal: $p, admin: $a) { secret } }"
        return self.ask(document, p=principal, a=admin)["secret"]

    def import_sql(self, sql, origin):
        document = """mutation($sql: String!, $origin: String!) {
          importSql(sql: $sql, origin: $origin) { problems { message } } }"""
        assert self.ask(document, sql=sql, origin=origin) == {"problems": []}

    def id_of(self, name, kind="DATASET"):
        document = "query($kind: AssetKind!, $name: String!) { asset(kind: $kind, name: $name) { id } }"
        return self.ask(document, kind=kind, name=name)["id"]


class Visit:
    """One browser tab on the site."""

    def __init__(self, site, page):
        self.site = site
        self.page = page
        page.emulate_media(reduced_motion="reduce")

    def open(self, path, who="admin"):
        self.page.add_init_script(f"sessionStorage.setItem('headwater.token', '{self.site.tokens[who]}')")
        self.page.goto(self.site.url + path)

    def asset(self, name, view, kind="DATASET", who="admin"):
        self.open(f"/assets/{self.site.id_of(name, kind)}/{view}", who)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    @property
    def panel(self):
        return self.page.get_by_role("complementary")

    def field(self, element_id):
        return self.page.locator(f'[id="{element_id}"]')

    def expect_cards(self, *names):
        faces = self.page.locator(".face")
        expect(faces).to_have_count(len(names))
        assert sorted(faces.evaluate_all("faces => faces.map(face => face.title)")) == sorted(names)

    def click_edge(self, source, target):
        """With the mouse, half-way along the curve."""
        x, y = self.button(f"Edge from {source} to {target}").evaluate("""path => {
          const point = path.getPointAtLength(path.getTotalLength() / 2).matrixTransform(path.getScreenCTM());
          return [point.x, point.y];
        }""")
        self.page.mouse.click(x, y)

    def drawing_faults(self):
        """Cards that overlap, lie outside the canvas or clip a label, and wires that run behind a card."""
        expect(self.page.locator(".canvas")).to_have_attribute("data-ready", "true")
        return self.page.evaluate("""() => {
          const frame = document.querySelector(".canvas").getBoundingClientRect();
          const cards = [...document.querySelectorAll(".face")].map(face => [face, face.getBoundingClientRect()]);
          const faults = new Set();
          for (const [face, a] of cards) {
            for (const [other, b] of cards)
              if (face !== other && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
                faults.add(`${face.title} overlaps ${other.title}`);
            if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom)
              faults.add(`${face.title} is out of view`);
            for (const label of face.querySelectorAll(".clip"))
              if (label.scrollWidth > label.clientWidth) faults.add(`${label.textContent} is clipped`);
          }
          for (const path of document.querySelectorAll(".wires g > path:first-child"))
            for (let step = 1; step < 30; step++) {
              const along = path.getPointAtLength(path.getTotalLength() * step / 30);
              const { x, y } = along.matrixTransform(path.getScreenCTM());
              for (const [face, a] of cards)
                if (x > a.left + 2 && x < a.right - 2 && y > a.top + 2 && y < a.bottom - 2)
                  faults.add(`a wire runs behind ${face.title}`);
            }
          return [...faults];
        }""")
