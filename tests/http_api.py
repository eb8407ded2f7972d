"""A client of a running server that knows only what every release offers."""

import httpx


class Api:
    def __init__(self, url, token=None):
        self.url, self.token = url, token

    def post(self, path, body):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return _CLIENT.post(self.url + path, json=body, headers=headers)

    def response(self, document, /, **variables):
        return self.post("/graphql", {"query": document, "variables": variables}).json()

    def one(self, document, /, **variables):
        """The value of the only root field of an operation that must succeed."""
        response = self.response(document, **variables)
        assert "errors" not in response, response["errors"]
        (value,) = response["data"].values()
        return value

    def new_token(self, principal, admin=False):
        document = "mutation($p: String!, $a: Boolean!) { createToken(principal: $p, admin: $a) { secret } }"
        return Api(self.url, self.one(document, p=principal, a=admin)["secret"])


_CLIENT = httpx.Client(timeout=120, trust_env=False)

IMPORT = "mutation($sql: String!, $origin: String!) { importSql(sql: $sql, origin: $origin) { problems { message } } }"
SYNC = """mutation($dataset: String!, $rows: [JSON!]!, $how: SyncType! = SNAPSHOT) {
  syncRows(dataset: $dataset, rows: $rows, type: $how) { status error } }"""
