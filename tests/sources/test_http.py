import base64
import logging
import threading
import time
from dataclasses import replace

import pytest

from headwater.writing.syncs.running import sync_source
from headwater.writing.workspace.applying import apply_definitions
from tests.sources.steps import rows, sync

SECRET = "s3cret/key+0123456789"
ONE, TWO = {"id": 1}, {"id": 2}


@pytest.fixture
def define(hw, api, monkeypatch):
    monkeypatch.setenv("API_SECRET", SECRET)

    async def define(credential="type: api_key", dataset=""):
        text = f"""
credentials: [{{name: api, service: shop, url: "{api.url}/v1/", secret_env: API_SECRET, {credential}}}]
datasets: [{{name: orders, credential: api, path: "/orders?size=1", {dataset}}}]
"""
        await apply_definitions(hw.writer, hw.write("headwater.yaml", text))

    return define


def in_turn(*answers):
    waiting = list(answers)
    return lambda _: waiting.pop(0)


async def test_the_key_travels_where_the_credential_says(hw, api, define):
    api.answer = lambda _: b'[{"id": 1, "price": 0.10000000000000000001}]'
    for setting in ("", "header: X-Key", "prefix: Token", "parameter: key, headers: {X-Version: 2}"):
        await define(f"type: api_key, {setting}")
        assert (await sync(hw))["status"] == "COMMITTED"
    plain, named, prefixed, in_query = api.requests
    assert (plain.path, plain.headers["Authorization"]) == ("/v1/orders", f"Bearer {SECRET}")
    assert (named.headers["X-Key"], named.headers["Authorization"]) == (SECRET, None)
    assert prefixed.headers["Authorization"] == f"Token {SECRET}"
    assert (in_query.query, in_query.headers["X-Version"]) == ({"size": "1", "key": SECRET}, "2")
    assert await rows(hw) == [{"id": 1, "price": "0.10000000000000000001"}]


async def test_every_style_of_paging_gives_all_rows(hw, api, define):
    link = {"Link": '</v1/orders?size=1>; rel="first", <orders?after=1>; rel="next"'}
    cursor = "paging: {next: meta.after, parameter: after}"
    last_id = "paging: {next: data.-1.id, parameter: after, more: has_more}"
    for paging, first, second in [
        ("", (200, link, [ONE]), [TWO]),
        ("", {"data": [ONE], "links": {"next": f"{api.url}/v1/orders?after=1"}}, {"data": [TWO]}),
        ("", {"value": [ONE], "@odata.nextLink": "orders?after=1"}, {"value": [TWO]}),
        (cursor, {"items": [ONE], "meta": {"after": 1}}, {"items": [TWO], "meta": {"after": None}}),
        (last_id, {"data": [ONE], "has_more": True}, {"data": [TWO], "has_more": False}),
    ]:
        api.answer = lambda request, pages=(first, second): pages[int(request.query.get("after", 0))]
        await define(dataset=paging)
        assert (await sync(hw))["rowCount"] == 2
        assert await rows(hw) == [ONE, TWO]


async def test_numbered_pages_are_read_until_an_empty_one(hw, api, define):
    for paging, asked in (
        ("{parameter: n}", [None, "2", "3"]),
        ("{parameter: n, offset: true}", [None, "3", "4"]),
    ):
        api.requests.clear()
        api.answer = in_turn({"errors": [ONE, TWO, ONE]}, {"errors": [TWO]}, {"errors": []})
        await define(dataset=f"paging: {paging}, read: {{records: errors}}")
        assert (await sync(hw))["rowCount"] == 4
        assert [request.query.get("n") for request in api.requests] == asked
    api.answer = lambda _: {"errors": [ONE]}
    assert "Page 2: It equals the page before" in (await sync(hw))["error"]


async def test_csv_pages_are_read_as_files_are(hw, api, define):
    first = (200, {"Link": "<?page=2>; rel=next"}, "id;name\r\n007;Zoë\r\n".encode("cp1252"))
    api.answer = in_turn(
        first, (200, {"Content-Type": "text/csv; charset=cp1251"}, "ID,Name\n8,Юля\n".encode("cp1251"))
    )
    await define()
    await sync(hw)
    assert await rows(hw) == [{"id": "007", "name": "Zoë"}, {"id": "8", "name": "Юля"}]


async def test_an_answer_that_is_not_all_the_records_leaves_the_last_version(hw, api, define):
    await define("type: api_key, retries: 1")
    api.answer = lambda _: [ONE, TWO]
    await sync(hw)
    more = (200, {"Link": "<?page=2>; rel=next"}, [ONE])
    cut = (200, {"Content-Length": 99}, b"id\n2\n")
    for answers, said in [
        ([{"error": "x", "details": []}], "answered with an error"),
        ([{"data": [ONE], "errors": [{"message": "partly"}]}], "answered with an error"),
        ([{"ok": False, "items": []}], "answered with an error"),
        ([{"message": "Slow down", "details": []}], "read: {records"),
        ([b"Rate limit exceeded"], "is a message"),
        ([b"<!doctype html><p>Sign in"], "HTML"),
        ([b""], "empty"),
        ([b'[{"id": 1},'], "not valid JSON"),
        ([{"data": [ONE], "next_cursor": "abc"}], "more pages follow"),
        ([{"data": [ONE], "has_more": True}], "more pages follow"),
        ([{"data": [ONE], "next": "?page=2"}, {"notes": []}], "Page 2: The JSON has no array"),
        ([{"data": [ONE], "meta": {"total_pages": 2}}], "more pages follow"),
        ([{"data": [ONE], "totalCount": 2}], "more pages follow"),
        ([more, more], "leads back"),
        ([(200, {"Link": "<?page=2; rel=next"}, [ONE])], "Link header cannot be read"),
        ([more, (503, {}, b""), (503, {}, b"")], "Page 2: The source answered 503"),
        ([more, cut, cut], "broke off its answer, in 2 tries"),
        ([(429, {"Retry-After": 3600}, b"")], "pause of 3600 s"),
        ([(429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, b"")], "asks for a pause"),
        ([(403, {}, b"")], "403 Forbidden. Check the secret"),
    ]:
        api.answer = in_turn(*answers)
        assert said in ((await sync(hw))["error"] or "")
    assert await rows(hw) == [ONE, TWO]


async def test_a_source_may_be_empty_where_its_records_are_named(hw, api, define):
    await define(dataset="read: {records: data}")
    api.answer = in_turn({"data": [ONE], "error": None}, {"data": [], "errors": []})
    assert [(await sync(hw))["rowCount"] for _ in range(2)] == [1, 0]


async def test_retries_wait_as_asked_and_repeat_no_row(hw, api, define):
    await define()
    cut = (200, {"Content-Length": 99}, b"id\n1\n2\n3")
    answer, times = in_turn((429, {"Retry-After": 1}, b""), cut, b"id\n1\n"), []
    api.answer = lambda request: times.append(time.monotonic()) or answer(request)
    await sync(hw)
    assert times[1] - times[0] >= 1
    assert await rows(hw) == [{"id": "1"}]


async def test_a_silent_source_and_endless_pages_are_given_up(hw, api, define):
    await define("type: api_key, timeout: 0.2, retries: 0")
    ended = threading.Event()
    api.answer = lambda _: ended.wait(30)
    assert "silent for 0.2 s" in (await sync(hw))["error"]
    ended.set()

    await define()
    api.answer = lambda _: {"data": [ONE], "next": f"?page={len(api.requests)}"}
    hw.writer = replace(hw.writer, settings=hw.writer.settings.model_copy(update={"max_source_pages": 3}))
    assert "HEADWATER_MAX_SOURCE_PAGES" in (await sync(hw))["error"]


@pytest.mark.parametrize("carrier", ["header: X-Key", "parameter: key"])
async def test_the_secret_stays_at_its_origin(hw, api, start_api, define, carrier):
    other = start_api()
    other.answer = lambda _: [TWO]
    redirect = (302, {"Location": f"{other.url}/file", "Set-Cookie": "session=1"}, b"")
    link = (200, {"Link": f"<{other.url}/file>; rel=next"}, [ONE])
    await define(f"type: api_key, {carrier}")
    for answer in (redirect, link):
        api.answer = in_turn(answer)
        assert "`other_origins`" in (await sync(hw))["error"]
    assert not other.requests

    await define(f"type: api_key, {carrier}, other_origins: ['{other.url}']")
    api.answer = in_turn(redirect, link, (302, {"Location": f"{other.url}/?key={SECRET}"}, b""))
    assert [(await sync(hw))["rowCount"] for _ in range(3)] == [1, 2, None]
    assert [
        (request.query, request.headers["X-Key"], request.headers["Cookie"]) for request in other.requests
    ] == [({}, None, None)] * 2


async def test_an_echoed_secret_reaches_no_log_error_or_row(hw, api, define, caplog):
    caplog.set_level(logging.DEBUG)
    await define("type: api_key, parameter: key")
    api.answer = in_turn(
        (401, {"X-Sent": SECRET}, f"Bad key {SECRET}".encode()),
        {"error": f"Bad key {SECRET}"},
        [{"id": 1, "links": {"self": f"/orders/1?key={SECRET}"}}],
    )
    results = [await sync_source(hw.writer, "orders", None) for _ in range(3)]
    assert results[0].cell == "Bad key [secret]"
    assert await rows(hw) == [{"id": 1, "links": {"self": "/orders/1?key=[secret]"}}]
    assert "s3cret" not in f"{results} {caplog.text} {await hw.query('{ definitions { body } }')}"


async def test_oauth_tokens_are_refreshed_when_they_expire_or_are_refused(hw, api, start_api, define):
    issuer = start_api()
    issuer.answer = in_turn(
        {"access_token": "first", "expires_in": 0, "refresh_token": "again"},
        {"access_token": "second", "expires_in": "3600"},
        (400, {}, {"error": "invalid_grant"}),
        (400, {}, {"error": "invalid_grant"}),
        {"access_token": "third"},
    )
    api.answer = in_turn({"data": [ONE], "next": "?page=2"}, (401, {}, b""), {"data": [TWO]})
    await define(f"type: oauth, token_url: '{issuer.url}', client_id: app, scopes: [read, list]")
    assert (await sync(hw))["rowCount"] == 2
    assert [request.headers["Authorization"] for request in api.requests] == [
        f"Bearer {n}" for n in ("first", "second", "third")
    ]
    first, second, *_, last = issuer.requests
    assert first.form == last.form == {"grant_type": "client_credentials", "scope": "read list"}
    assert base64.b64decode(first.headers["Authorization"][6:]) == b"app:s3cret%2Fkey%2B0123456789"
    assert second.form == {"grant_type": "refresh_token", "refresh_token": "again"}


async def test_the_token_server_may_want_a_form_but_may_not_redirect(hw, api, start_api, define):
    issuer = start_api()
    await define(f"type: oauth, token_url: '{issuer.url}', client_id: app")
    api.answer = lambda _: [ONE]
    issuer.answer = lambda r: (
        {"access_token": "t"} if r.form.get("client_secret") == SECRET else (401, {}, b"")
    )
    assert (await sync(hw))["rowCount"] == 1
    issuer.answer = lambda _: (307, {"Location": api.url}, b"")
    assert "The token server answered 307" in (await sync(hw))["error"]
    assert len(api.requests) == 1


async def test_the_token_server_may_want_the_secret_unescaped(hw, api, start_api, define):
    issuer = start_api()
    await define(f"type: oauth, token_url: '{issuer.url}', client_id: app")
    wanted = "Basic " + base64.b64encode(f"app:{SECRET}".encode()).decode()
    issuer.answer = lambda r: (
        {"access_token": "t"} if r.headers["Authorization"] == wanted else (401, {}, b"")
    )
    api.answer = lambda _: [ONE]
    assert (await sync(hw))["rowCount"] == 1
