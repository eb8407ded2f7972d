import os
import time

import httpx
import pytest

from headwater.model.errors import HeadwaterError
from headwater.model.workspace.definitions import CredentialSpec, DatasetSpec
from headwater.sources.http_rows import api_batches
from headwater.sources.http_transport import EnvironmentTransport, _tls
from tests.certificates import self_signed
from tests.sources.test_http import ONE, TWO, in_turn


@pytest.fixture
def environment(api, monkeypatch):
    """Sets variables, in an environment that has none for proxies or certificates."""
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT"):
            monkeypatch.delenv(name)
    api.answer = lambda _: [ONE]
    return lambda **variables: [monkeypatch.setenv(name, str(value)) for name, value in variables.items()]


async def fetch(url, retries=0):
    credential = CredentialSpec(name="api", service="shop", type="api_key", url=url, retries=retries)
    batches = api_batches(credential, DatasetSpec(name="orders", path="orders"), (), 9)
    return [row async for batch in batches for row in batch.rows]


def test_no_proxy_takes_domains_ports_addresses_and_ranges(environment):
    entries = "localhost, .corp.example,*.b.example c.example:8443,10.0.0.0/8,fd00::/8,[::1],http://d.example,<local>"
    environment(HTTPS_PROXY="proxy.example:3128", all_proxy="other.example", NO_PROXY=entries)
    direct = ["localhost:1", "corp.example", "a.corp.example", "a.b.example", "c.example:8443", "10.1.2.3"]
    proxied = ["xcorp.example", "c.example", "11.0.0.1", "[fe00::1]", "d.example"]
    choose = EnvironmentTransport().proxy_variable
    assert {choose(httpx.URL(f"https://{host}")) for host in [*direct, "[fd00::2]", "[::1]:1"]} == {None}
    assert {choose(httpx.URL(f"https://{host}")) for host in proxied} == {"HTTPS_PROXY"}
    assert [choose(httpx.URL(f"http://{host}.example")) for host in "de"] == [None, "ALL_PROXY"]


async def test_a_proxy_carries_only_the_requests_that_it_covers(api, start_api, environment):
    proxy = start_api()
    proxy.answer = in_turn([TWO], (407, {}, b""))
    environment(HTTP_PROXY=proxy.url.replace("//", "//ann:hunter2@"), HTTPS_PROXY="ftp://[")
    assert await fetch(api.url) == [TWO]
    assert proxy.requests[0].headers["Proxy-Authorization"].startswith("Basic ")
    with pytest.raises(HeadwaterError, match="password in HTTP_PROXY"):
        await fetch(api.url)
    environment(ALL_PROXY=proxy.url.replace("http", "socks5"), NO_PROXY="127.0.0.0/8,fd00::/8")
    assert await fetch(api.url) == [ONE]


async def test_a_variable_that_cannot_be_used_is_named(api, environment, tmp_path):
    for scheme in ("ftp", "socks4"):
        environment(ALL_PROXY=api.url.replace("http://", f"{scheme}://ann:hunter2@"))
        with pytest.raises(HeadwaterError, match="ALL_PROXY is not the address") as raised:
            await fetch(api.url)
        assert "hunter2" not in str(raised.value)
    environment(ALL_PROXY=api.url)
    with pytest.raises(HeadwaterError, match="through the proxy in ALL_PROXY"):
        await fetch(api.url.replace("http", "https"))
    (tmp_path / "text.pem").write_text("no certificate")
    for file in ("none.pem", "text.pem"):
        environment(SSL_CERT_FILE=tmp_path / file)
        with pytest.raises(HeadwaterError, match="SSL_CERT_FILE names"):
            await fetch(api.url)


async def test_a_private_authority_is_trusted_beside_the_public_ones(start_api, environment, tmp_path):
    file, context = self_signed(tmp_path)
    server = start_api(context)
    server.answer = lambda _: [TWO]
    with pytest.raises(HeadwaterError, match=r"not trusted.*SSL_CERT_FILE"):
        await fetch(server.url)
    environment(SSL_CERT_FILE=file)
    assert await fetch(server.url) == [TWO]
    public = _tls(None, None).cert_store_stats()["x509"]
    assert _tls(str(file), None).cert_store_stats()["x509"] == public + 1
    assert _tls(str(file), str(tmp_path)).cert_store_stats()["x509"] == 1


async def test_a_403_is_retried_only_at_a_rate_limit(api, environment):
    used_up = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time())}
    api.answer = in_turn((403, {"Retry-After": 0}, {}), (403, used_up, {}), [ONE])
    assert await fetch(api.url, retries=2) == [ONE]
    for headers, said in [({"Retry-After": 999}, "a pause of 999 s"), ({}, "Check the secret")]:
        api.answer = in_turn((403, headers, {}))
        with pytest.raises(HeadwaterError, match=said):
            await fetch(api.url, retries=2)
