import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.algorithms import ECAlgorithm, RSAAlgorithm

from headwater.model.errors import HeadwaterError
from headwater.server import identity_provider
from headwater.settings import load_settings
from tests.certificates import self_signed
from tests.server.test_tokens import GROUP, ask, who

KEY = rsa.generate_private_key(65537, 2048)


class Provider(ThreadingHTTPServer):
    """An identity provider's discovery document and keys."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.keys = [RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "one"}]
        self.fetches = 0

    def sign(self, key=KEY, algorithm="RS256", kid="one", **changes):
        claims = {"iss": self.issuer, "aud": "lineage", "sub": "eve", "exp": time.time() + 600} | changes
        return jwt.encode({k: v for k, v in claims.items() if v is not None}, key, algorithm, {"kid": kid})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/moved":
            self.send_response(308)
            self.send_header("Location", self.server.moved)
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        self.server.fetches += self.path == "/keys"
        body = (
            {"keys": self.server.keys} if self.path == "/keys" else {"jwks_uri": f"{self.server.issuer}/keys"}
        )
        self.send_response(200 if self.server.keys else 500)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def trusting(connect, provider):
    return lambda **changes: connect(jwt_issuer=provider.issuer, jwt_audience="lineage", **changes)


async def test_a_jwt_gives_its_subject_the_groups_that_it_claims_and_those_that_list_it(
    hw, provider, trusting
):
    await hw.apply(GROUP)
    client = await trusting(jwt_groups_claim="realm.roles", jwt_admin_group="operators")
    assert (await ask(client)).status_code == 401
    assert await who(client, provider.sign(realm={"roles": ["staff", "unknown", 7]})) == {
        "principal": {"name": "eve", "type": "USER"},
        "groups": ["staff"],
        "admin": False,
        "clearances": ["pii"],
    }
    assert (await who(client, provider.sign(admin=True, groups=["staff"])))["groups"] == []
    assert (await who(client, provider.sign(sub="ada")))["groups"] == ["staff"]
    assert (await who(client, provider.sign(realm={"roles": "operators"})))["admin"]
    assert provider.fetches == 1


async def test_a_jwt_that_is_wrong_in_any_way_gets_401(provider, trusting):
    client = await trusting()
    wrong = {
        "issuer": provider.sign(iss="https://other.example"),
        "audience": provider.sign(aud="other"),
        "no audience": provider.sign(aud=None),
        "expired": provider.sign(exp=time.time() - 600),
        "no expiry": provider.sign(exp=None),
        "not yet": provider.sign(nbf=time.time() + 600),
        "no subject": provider.sign(sub=None),
        "NUL": provider.sign(sub="a\0"),
        "other key": provider.sign(rsa.generate_private_key(65537, 2048)),
        "other kind of key": provider.sign(ec.generate_private_key(ec.SECP256R1()), "ES256"),
        "unknown key": provider.sign(kid="two"),
        "unsigned": provider.sign(None, "none"),
        "shared secret": provider.sign("s" * 64, "HS256"),
        "garbage": "a.b.c",
    }
    statuses = {why: (await ask(client, token=token)).status_code for why, token in wrong.items()}
    assert statuses == dict.fromkeys(wrong, 401)
    assert (await ask(client, token=provider.sign())).status_code == 200


async def test_keys_are_followed_through_a_rotation_and_an_outage(provider, trusting, monkeypatch):
    monkeypatch.setattr(identity_provider, "RETRY_SECONDS", 0)
    client = await trusting(jwt_jwks_url=f"{provider.issuer}/keys")
    old, key = provider.sign(), ec.generate_private_key(ec.SECP256R1())
    new = provider.sign(key, "ES256", "two")
    assert (await ask(client, token=old)).status_code == 200
    provider.keys = [ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "two"}]
    assert (await ask(client, token=new)).status_code == 200
    assert (await ask(client, token=old)).status_code == 401

    provider.keys = []
    monkeypatch.setattr(identity_provider, "KEYS_FRESH_SECONDS", 0)
    assert (await ask(client, token=new)).status_code == 200
    monkeypatch.setattr(identity_provider, "KEYS_USABLE_SECONDS", 0)
    assert (await ask(client, token=new)).status_code == 503


def test_an_issuer_without_an_audience_is_refused(monkeypatch):
    monkeypatch.setenv("HEADWATER_JWT_ISSUER", "https://id.example")
    with pytest.raises(HeadwaterError, match="HEADWATER_JWT_AUDIENCE"):
        load_settings()


async def test_keys_may_redirect_but_not_away_from_https(provider, trusting, tmp_path, monkeypatch, caplog):
    provider.moved = "/keys"
    client = await trusting(jwt_jwks_url=f"{provider.issuer}/moved")
    assert (await ask(client, token=provider.sign())).status_code == 200

    file, context = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    with Provider() as secure:
        secure.socket, secure.moved = context.wrap_socket(secure.socket, True), f"{provider.issuer}/keys"
        threading.Thread(target=secure.handle_request, daemon=True).start()
        client = await trusting(jwt_jwks_url=f"https://127.0.0.1:{secure.server_port}/moved")
        assert (await ask(client, token=provider.sign())).status_code == 503
    assert "redirects away from HTTPS" in caplog.text
    assert provider.fetches == 1


async def test_a_groups_overage_is_logged_once_for_each_principal(provider, trusting, caplog):
    client = await trusting()
    overage = provider.sign(_claim_names={"groups": "src1"})
    for token in (overage, overage, provider.sign(sub="bo", hasgroups=True), provider.sign(sub="cy")):
        assert (await who(client, token))["groups"] == []
    assert [record.args for record in caplog.records if "overage" in record.msg] == [("eve",), ("bo",)]
