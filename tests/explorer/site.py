"""The demo as the explorer's tests see it, with a few awkward datasets added."""

import uuid
from datetime import UTC, datetime
from pathlib import Path

import httpx
from playwright.sync_api import expect

SCRIPT = "<script>alert(1)</script>"
MARKUP = "<img src=x onerror=alert(2)>"
HUB_READERS = 2000
LINKS = 14
"""The length of the chain from `chain.s00`."""
BIG = 9007199254740993
"""The least integer that a JavaScript number cannot hold."""
ALIKE = [
    *(f"warehouse.finance_reporting.quarterly_revenue_by_customer_segment_{end}" for end in ("emea", "apac")),
    *(
        f"lake/exports/production/{zone}/subscriptions/daily/partitioned/latest.parquet"
        for zone in ("eu", "us")
    ),
]

_AXE = Path(__file__).parents[2] / "src/explorer/node_modules/axe-core/axe.min.js"

_AWKWARD = f"""
CREATE VIEW "{SCRIPT}" AS SELECT name AS "{MARKUP}" FROM raw.teams;

CREATE TABLE sheet.source (id int);
CREATE VIEW "=1+1" AS SELECT id AS "007" FROM sheet.source;
CREATE VIEW "+sum" AS SELECT id AS "SEPT2" FROM sheet.source;
CREATE VIEW "café, ""au"" lait" AS SELECT id FROM sheet.source;

CREATE TABLE ledger (amount int, "a b" int, "a-b" int, "a~20~b" int, "x_fd-y" int);
UPDATE ledger SET "a b" = amount + 1 WHERE "a-b" > 0;
CREATE VIEW "ledger_fd-x" AS SELECT "x_fd-y" AS y FROM ledger;

CREATE TABLE stock.counted (id int, units int, shelf text);
CREATE TABLE stock.guessed (id int, units int);
CREATE TABLE stock.level (id int, units int);
MERGE INTO stock.level l USING stock.counted c ON l.id = c.id
WHEN MATCHED THEN UPDATE SET units = l.units + c.units
WHEN NOT MATCHED THEN INSERT (id, units) VALUES (c.id, c.units * 12);
INSERT INTO stock.level SELECT id, greatest(units, 0) FROM stock.guessed;
INSERT INTO stock.level SELECT id, 144 FROM stock.guessed WHERE units IS NULL;

CREATE TABLE alike.source (id int);
CREATE TABLE chain.s00 (n int);
""" + "".join(
    [
        *(f'CREATE VIEW "{name}" AS SELECT id FROM alike.source;' for name in ALIKE),
        *(f"CREATE VIEW chain.s{n + 1:02} AS SELECT n + {n} AS n FROM chain.s{n:02};" for n in range(LINKS)),
    ]
)
_HUB = "CREATE TABLE hub.events (id int, rare int);" + "".join(
    f"CREATE VIEW spoke.v{n:04} AS SELECT id FROM hub.events;" for n in range(HUB_READERS - 1)
)


def now():
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


class Site:
    def __init__(self, url):
        self.url = url
        self.tokens = {}
        self.tokens["admin"] = self.token("admin", admin=True)
        for member in ("support-app", "analytics-app"):
            self.tokens[member] = self.token(member)

    def add_awkward_cases(self):
        self.import_sql(_AWKWARD, "awkward")
        self.import_sql(_HUB, "hub")
        # On its own, so that it is the hub's newest reader and lies past every limit.
        self.import_sql("CREATE VIEW spoke.zlast AS SELECT rare FROM hub.events", "last")
        self.edit("Machine", "M-0002", set={"shots": BIG})
        blind = 'mutation { importSql(origin: "blind.sql", sql: "%s") { __typename } }'
        self.ask(blind % "CREATE TABLE blind.source (id int); SELEC id FROM blind.source")

    def ask(self, document, **variables):
        """The value of the only root field, as an administrator."""
        response = self._post("/graphql", {"query": document, "variables": variables}).json()
        assert "errors" not in response, response
        (value,) = response["data"].values()
        return value

    def _post(self, path, body):
        headers = {"authorization": f"Bearer {self.tokens['admin']}"} if self.tokens else {}
        return httpx.post(self.url + path, json=body, headers=headers, timeout=120).raise_for_status()

    def edit(self, object_type, key, **change):
        document = """mutation($type: String!, $key: String!, $set: JSON, $unset: [String!]) {
          editObject(type: $type, key: $key, set: $set, unset: $unset) { key } }"""
        self.ask(document, type=object_type, key=key, **change)

    def link(self, object_type, key, link, target):
        document = """mutation($type: String!, $key: String!, $link: String!, $target: String!) {
          editLink(type: $type, key: $key, link: $link, targetKey: $target, change: ADD) { id } }"""
        self.ask(document, type=object_type, key=key, link=link, target=target)

    def report_run(self, job, source, target, state="COMPLETE"):
        """Send an OpenLineage event."""
        event = {
            "eventType": state,
            "eventTime": now(),
            "producer": "https://example.com/test",
            "run": {"runId": str(uuid.uuid4())},
            "job": {"namespace": "default", "name": job},
            "inputs": [{"namespace": "default", "name": source}],
            "outputs": [{"namespace": "default", "name": target}],
        }
        self._post("/api/v1/lineage", event)

    def token(self, principal, admin=False):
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
        self._who = None
        page.emulate_media(reduced_motion="reduce")

    def open(self, path, who="admin"):
        if who != self._who:
            self._who = who
            self.page.goto(f"{self.site.url}/healthz")
            self.page.evaluate(
                "token => sessionStorage.setItem('headwater.token', token)", self.site.tokens[who]
            )
        self.page.goto(self.site.url + path)

    def asset(self, name, view, kind="DATASET", who="admin"):
        self.open(f"/assets/{self.site.id_of(name, kind)}/{view}", who)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def group(self, name):
        return self.page.get_by_role("group", name=name, exact=True)

    def row(self, text):
        return self.page.get_by_role("row").filter(has_text=text)

    def card(self, name):
        return self.page.locator(".face").and_(self.page.get_by_title(name, exact=True))

    def expander(self, side, name):
        return self.page.get_by_role("button", name=f"expand {side} of {name}")

    def explain(self, label):
        return self.page.get_by_role("button", name=f"Explain {label}:")

    def settle(self):
        """Wait until every part of the view has its answer."""
        expect(self.page.get_by_role("heading", level=1)).to_be_visible()
        assert self.page.evaluate("""async () => {
          const deadline = performance.now() + 30_000;
          for (let calm = 0; calm < 4; calm++) {
            await new Promise(requestAnimationFrame);
            if (document.querySelector(".loading, [aria-busy=true], [data-ready=false]")) calm = -1;
            if (performance.now() > deadline) return false;
          }
          return true;
        }"""), "the view keeps loading"

    def accessibility_faults(self):
        # Evaluated, since the page's Content-Security-Policy would refuse it as a script element.
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(_AXE.read_text("utf-8"))
        found = self.page.evaluate(
            "axe.run({ resultTypes: ['violations'] }).then(result => result.violations)"
        )
        return [f"{rule['id']}: {node['html'][:200]}" for rule in found for node in rule["nodes"]]

    def name_sizes(self):
        """The heights in pixels at which the cards' names are drawn."""
        return self.page.evaluate("""() => {
          const zoom = new DOMMatrix(getComputedStyle(document.querySelector(".react-flow__viewport")).transform).a;
          return [...document.querySelectorAll(".face b")].map(b => parseFloat(getComputedStyle(b).fontSize) * zoom);
        }""")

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
            if (face.scrollHeight > face.clientHeight) faults.add(`${face.title} overflows its card`);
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
