"""Random sequences of writes by a restricted user, with an administrator's writes and deferred work in between.

It speaks only HTTP and WebSocket, so that it can be pointed at any release.
"""

import json
import random
from contextlib import suppress

from websockets.sync.client import connect

from tests.http_api import IMPORT, SYNC, Api
from tests.writing.openlineage.events import DROP, copies, dataset, event, renamed_from, symlinks

# In the values that need a clearance; in the columns of hidden datasets; in rows that the tenant may only report on.
MARKED, HIDDEN, UNSEEN = "zqxmarked", "zqxhidden", "zqxunseen"
CHANGED = {"columns": "hidden columns changed", "rest": "something else that is hidden changed"}

WORKSPACE = """
credentials: [{name: files, service: csv, type: file}]
datasets:
  - {name: mine.people, key: id, credential: files, file: people.csv, columns: {email: {markings: [pii]}}}
  - {name: mine.copy, key: id}
  - {name: hr.salaries}
  - {name: inbox.letters}
sql: [{file: models.sql}]
object_types:
  - name: Person
    primary_key: id
    title: name
    properties: {id: text, name: text, email: text, copied: text}
    projections:
      - {name: people, dataset: mine.people, key_column: id, columns: {name: name, email: email}}
      - {name: copy, role: enrichment, dataset: mine.copy, key_column: id, columns: {copied: email}}
groups:
  - name: tenants
    members: [tenant]
    view: {datasets: ["mine.*"], pipelines: ["mine*"], object_types: [Person], runs: ["*"]}
    edit: {object_types: [Person]}
    write: {datasets: ["mine.*"], pipelines: ["mine*"]}
    ingest: {datasets: ["mine.*", "inbox.*"], pipelines: ["mine*"]}
"""
MODELS = f"""
CREATE TABLE hr.salaries (id int, bonus int, {HIDDEN}_pay int);
CREATE VIEW hr.report AS SELECT * FROM hr.salaries;
CREATE TABLE mine.base (id int);
CREATE TABLE mine.copy AS SELECT id, name, email FROM mine.people;
CREATE PROCEDURE mine.payroll() LANGUAGE SQL AS $$ INSERT INTO hr.log (id) SELECT id FROM hr.salaries $$;
"""
_TABLES = ["mine.people", "mine.people", "mine.copy", "mine.copy", "mine.base", "mine.other"]
_COLUMNS = ["id", "name", "email", "email", "tmp", '"EMAIL"']
_HIDDEN_TABLES = ["hr.salaries", "hr.report", "salaries"]
# A star makes its script depend on a table's columns, so that it is analysed again when they change.
_STAR = "CREATE VIEW mine.star{n} AS SELECT * FROM mine.base"
_STATEMENTS = [
    "ALTER TABLE {table} RENAME COLUMN {a} TO {b}",
    "ALTER TABLE mine.people RENAME COLUMN email TO was{n}",
    "ALTER TABLE {table} RENAME COLUMN email TO was{n}; ALTER TABLE {table} RENAME COLUMN {a} TO email",
    "ALTER TABLE {table} RENAME {a} TO x; ALTER TABLE {table} RENAME email TO {a}; "
    "ALTER TABLE {table} RENAME x TO email",
    "ALTER TABLE {table} DROP COLUMN {a}",
    "ALTER TABLE {table} ADD COLUMN {a} text",
    "ALTER TABLE {table} RENAME TO moved{n}",
    "DROP TABLE {table}",
    "DROP PROCEDURE mine.payroll",
    "CREATE TABLE {table} (id int, name text, {a} text, {b} text)",
    "CREATE TABLE {table} AS SELECT id, name, '' AS email FROM mine.base",
    "CREATE TABLE mine.like{n} (LIKE {hidden}); " + _STAR,
    "CREATE VIEW mine.peek{n} AS SELECT * FROM {hidden}; " + _STAR,
    "SET search_path = hr, mine; ALTER TABLE salaries DROP COLUMN bonus; " + _STAR,
    "SET search_path = mine, hr; ALTER TABLE report ADD COLUMN extra int; " + _STAR,
]
_ORIGINS = ["a.sql", "b.sql", "c.sql", "d.sql", "e.sql", "f.sql", "tenancy/models.sql", "archive.sql"]

_ROWS = "versions { nodes { number schema { name } rows { nodes { data } } } }"
_UPSTREAM = (
    "lineage(upstreamDepth: 1, downstreamDepth: 0) { edges { derivations { sql problems { message } } } }"
)
_EVERYTHING = f"""{{
  datasets(first: 200) {{ nodes {{ name description columns {{ name }} {_ROWS} {_UPSTREAM} }} }}
  objectType(name: "Person") {{ objects {{ nodes {{
    key title properties lineage {{ properties {{ value replaced {{ value }} }} }} }} }} }} }}"""
_HIDDEN_STATE = "{ %s }" % " ".join(  # noqa: UP031
    f'{name}: dataset(name: "hr.{name}") {{ name description columns {{ name }} {_ROWS} {_UPSTREAM} }}'
    for name in ("salaries", "report", "log", "archive")
)
_SUBSCRIPTIONS = [
    "subscription { versionCommitted { schema { name } rows { nodes { data } } } }",
    "subscription { lineageChanged { target { name ... on Dataset { columns { name } } } } }",
    "subscription { objectChanged { object { title properties } } }",
]


def _people(count):
    return "id,name,email\n" + "".join(f"{n},Person {n},{MARKED}{count}@example.org\n" for n in range(1, 3))


class Sequence:
    """`findings` holds, for each kind of fault, the first step that showed it."""

    def __init__(self, command, seed):
        self._command, self._chance = command, random.Random(seed)
        self._step = 0
        self.findings, self.accepted, self.heard = {}, 0, 0

    def run(self, steps):
        folder = self._command.folder
        (folder / "people.csv").write_text(_people(0))
        (folder / "models.sql").write_text(MODELS)
        (folder / "headwater.yaml").write_text(f"name: tenancy\n{WORKSPACE}")
        self._command("apply", "headwater.yaml")
        with self._command.serving() as url:
            self._admin = Api(url).new_token("admin", admin=True)
            self._tenant = self._admin.new_token("tenant")
            self._plant()
            with connect(f"ws{url[4:]}/graphql", subprotocols=["graphql-transport-ws"], proxy=None) as socket:
                self._subscribe(socket)
                self._walk(steps, socket)
        return self

    def _plant(self):
        for name, row in (
            ("hr.salaries", {"id": 1, "bonus": HIDDEN, f"{HIDDEN}_pay": HIDDEN}),
            ("inbox.letters", {"body": UNSEEN}),
            ("mine.copy", {"id": 1, "name": "Person 1", "email": MARKED}),
        ):
            assert self._admin.one(SYNC, dataset=name, rows=[row])["error"] is None
        self._admin.one(IMPORT, sql="CREATE TABLE hr.archive (LIKE hr.salaries)", origin="archive.sql")
        self._admin.one(
            f'mutation {{ editObject(type: "Person", key: "2", set: {{copied: "{MARKED}"}}) {{ key }} }}'
        )
        whole = json.dumps(self._admin.response(_EVERYTHING))
        assert MARKED in whole and f"{HIDDEN}_pay" in whole and "errors" not in whole, whole

    def _subscribe(self, socket):
        socket.send(json.dumps({"type": "connection_init", "payload": {"token": self._tenant.token}}))
        for name, query in enumerate(_SUBSCRIPTIONS):
            socket.send(json.dumps({"type": "subscribe", "id": str(name), "payload": {"query": query}}))
        socket.send(json.dumps({"type": "ping"}))
        assert [json.loads(socket.recv(30))["type"] for _ in range(2)] == ["connection_ack", "pong"]

    def _walk(self, steps, socket):
        moves = [self._sql] * 6 + [self._sync, self._reshape_base, self._fetch, self._event] * 2
        moves += [self._manual_edge, self._retract, self._edit, self._redefine]
        hidden = self._hidden_state()
        for self._step in range(steps):
            said, answer = self._chance.choice(moves)()
            self.accepted += "errors" not in answer
            seen = [answer, self._tenant.response(_EVERYTHING)]
            assert "errors" not in seen[1], (said, seen[1])
            with suppress(TimeoutError):
                while True:
                    seen.append(json.loads(socket.recv(0 if self._step < steps - 1 else 1)))
                    self.heard += seen[-1]["type"] == "next"
            text = json.dumps(seen)
            assert "INTERNAL_SERVER_ERROR" not in text, (said, answer)
            found = [word for word in (MARKED, HIDDEN, UNSEEN) if word in text]
            now = self._hidden_state()
            found += [CHANGED[part] for part in CHANGED if now[part] != hidden[part]]
            for kind in found:
                self.findings.setdefault(kind, f"step {self._step}: {said}")

    def _hidden_state(self):
        datasets = list(self._admin.response(_HIDDEN_STATE)["data"].values())
        return {"columns": [dataset.pop("columns") for dataset in datasets], "rest": datasets}

    def _sql(self):
        pick = self._chance.choice
        sql = pick(_STATEMENTS).format(
            table=pick(_TABLES), a=pick(_COLUMNS), b=pick(_COLUMNS), hidden=pick(_HIDDEN_TABLES), n=self._step
        )
        return sql, self._tenant.response(IMPORT, sql=sql, origin=pick(_ORIGINS))

    def _sync(self):
        names = {"id", "name", "email", *(name.strip('"') for name in self._chance.sample(_COLUMNS, 1))}
        table, how = self._chance.choice(_TABLES), self._chance.choice(["SNAPSHOT", "UPDATE", "APPEND"])
        row = dict.fromkeys(sorted(names), "mine") | {"id": self._chance.choice([1, 2, self._step + 3])}
        return (table, how, row), self._tenant.response(SYNC, dataset=table, rows=[row], how=how)

    def _reshape_base(self):
        """Whoever does this, the scripts that read the table's star are analysed again."""
        who, row = self._chance.choice([self._tenant, self._admin]), {"id": 1, f"c{self._step}": 1}
        return row, who.response(SYNC, dataset="mine.base", rows=[row])

    def _fetch(self):
        """The server reads marked values that the tenant has never seen."""
        (self._command.folder / "people.csv").write_text(_people(self._step))
        return "fetch", self._tenant.response(
            'mutation { syncDataset(dataset: "mine.people") { status error } }'
        )

    def _event(self):
        def named(name, columns="", **facets):
            return dataset(name, columns, "default", **facets)

        table, new = self._chance.choice(_TABLES), f"mine.joined{self._step}"
        renamed = renamed_from("inbox.letters")
        renamed["previousIdentifier"]["namespace"] = "default"
        output = self._chance.choice(
            [
                named(table, "id name EMAIL"),
                named(table, "id", lifecycleStateChange=DROP),
                named(table, columnLineage=copies("default", email="mine.base.id")),
                named(new, symlinks=symlinks(table, namespace="default")),
                named(new, symlinks=symlinks("inbox.letters", namespace="default")),
                named(new, lifecycleStateChange=renamed),
                named("hr.salaries", "id"),
            ]
        )
        # Events arrive in any order, and one from the future outranks what syncs and scripts said.
        minute = self._chance.choice([-1, 1]) * self._chance.randrange(10**7)
        body = event("COMPLETE", f"mine_job#{self._step}", minute, [named("mine.base")], [output])
        return output, self._tenant.post("/api/v1/lineage", body).json()

    def _manual_edge(self):
        found = self._admin.one("{ datasets(first: 200) { nodes { id name } } }")["nodes"]
        source, target = self._chance.sample(found, 2)
        change = self._chance.choice(
            ["addLineage(source: $s, target: $t) { hiddenSteps }", "removeLineage(source: $s, target: $t)"]
        )
        document = f"mutation($s: ID!, $t: ID!) {{ {change} }}"
        return (change, source, target), self._tenant.response(document, s=source["id"], t=target["id"])

    def _retract(self):
        origin = self._chance.choice([*_ORIGINS, "jobs/mine_job"])
        return origin, self._tenant.response("mutation($o: String!) { retractOrigin(origin: $o) }", o=origin)

    def _edit(self):
        change = self._chance.choice(['set: {name: "mine"}', 'reset: ["copied"]', 'set: {email: "mine"}'])
        document = f'mutation {{ editObject(type: "Person", key: "2", {change}) {{ properties }} }}'
        return change, self._tenant.response(document)

    def _redefine(self):
        """The definition still marks the same name, whatever the columns are called by now."""
        given = {
            "name": "mine.people",
            "key": ["id"],
            "credential": "files",
            "description": f"Take {self._step}",
        }
        given |= {
            "file": str(self._command.folder / "people.csv"),
            "columns": [{"name": "email", "markings": ["pii"]}],
        }
        document = "mutation($given: DatasetDefinition!) { defineDataset(input: $given) { name } }"
        return "redefine", self._admin.response(document, given=given)
