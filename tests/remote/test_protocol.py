"""Limits, large files, lost connections and other servers, for calls."""

import asyncio
import inspect
import json
import os
import pkgutil
import tempfile
from datetime import date
from decimal import Decimal
from importlib import import_module

import pytest

import headwater
from headwater.calls.access import check_caller
from headwater.calls.datasets import sync_dataset
from headwater.calls.impact import load_impact
from headwater.calls.reports import load_health
from headwater.remote.calls import CALLS
from headwater.remote.client import Server, named_server
from headwater.remote.encoding import _adapter, listened_types
from headwater.remote.requests import ANSWER_TYPE, REQUEST_TYPE
from headwater.remote.uploads import LENGTH, upload_in
from headwater.server import calls
from headwater.server.upload_folders import upload_folder
from headwater.writing.access.tokens import create_token
from tests.explorer.nginx import tls_proxy

ROWS = "id,text\n" + "".join(f"{number},{'x' * 1000}\n" for number in range(3000))


def body(arguments, *files):
    return b"".join(LENGTH.pack(len(part)) + part for part in (json.dumps(arguments).encode(), *files))


async def post(client, name, content):
    response = await client.post(
        f"/api/calls/{name}", content=content, headers={"Content-Type": REQUEST_TYPE}
    )
    return json.loads(response.text.splitlines()[-1])


async def until(condition):
    async with asyncio.timeout(30):
        while not await condition():
            await asyncio.sleep(0.02)


@pytest.fixture
def uploads(tmp_path, monkeypatch):
    (tmp_path / "uploads").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "uploads"))
    return tmp_path / "uploads"


def test_a_server_knows_every_call_and_can_read_and_write_its_types():
    for found in pkgutil.walk_packages(headwater.__path__, "headwater."):
        source = inspect.getsource(import_module(found.name)) if not found.ispkg else ""
        if "\n@served(" in source or "\n@import_step" in source:
            assert found.name.removeprefix("headwater.") in calls._MODULES.split()
    for call in CALLS.values():
        types = [given.annotation for given in call.parameters.values() if not upload_in(given.annotation)]
        for annotation in (*types, inspect.signature(call.function).return_annotation):
            for own in listened_types(annotation) or [annotation]:
                assert _adapter(own).pydantic_complete, (call.name, own)


async def test_a_file_may_be_far_larger_than_a_body_and_leaves_nothing_behind(hw, serve, uploads):
    async with headwater.connect(await serve(max_body_bytes=10_000)) as store:
        assert (await store.sync("big", hw.write("big.csv", ROWS))).row_count == 3000
        records = ({"id": number, "text": "y" * 1000} for number in range(3000))
        assert (await store.sync("big", records)).rows_added == 3000
        with pytest.raises(headwater.DataError, match="past the limit of 10,000 bytes"):
            await store.sync("big", [{"id": 1, "text": "z" * 10_000}])

    async def is_empty():
        return not any(uploads.iterdir())

    await until(is_empty)


async def test_odd_rows_from_python_come_out_the_same_both_ways(hw, serve, settings):
    async def outcome(store, rows):
        try:
            await store.sync("odd", rows)
        except headwater.DataError as error:
            return str(error), error.cell
        return await store.query('{ dataset(name: "odd") { version { rows { nodes { data } } } } }')

    async with headwater.connect(settings) as direct, headwater.connect(await serve()) as through:
        for cell in (
            Decimal("1.10"),
            Decimal("NaN"),
            2**70,
            date(2026, 1, 2),
            b"\0",
            "\0",
            {1},
            [1.5, {"a": None}],
        ):
            rows = [{("a", "min"): 1, 7: cell}]
            assert await outcome(through, rows) == await outcome(direct, rows), cell


async def test_a_server_removes_the_files_that_a_killed_one_left_and_no_others(serve, uploads):
    with upload_folder() as held:
        (left := uploads / "headwater-upload-left").mkdir()
        (left / "1").write_text(ROWS)
        for folder in (held, left):
            os.utime(folder, (0, 0))
        async with headwater.connect(await serve()):
            assert list(uploads.iterdir()) == [held]


async def test_the_guides_proxy_lets_a_large_file_through_over_tls(hw, serve, tmp_path, monkeypatch):
    token = (await create_token(hw.writer, "root", admin=True)).secret
    path = hw.write("large.csv", "id\n1\n" + f"{' ' * 10**5}\n" * 340)
    with tls_proxy(await serve(), tmp_path) as url:
        with pytest.raises(headwater.UnavailableError, match="certificate"):
            await headwater.connect(url, token=token).__aenter__()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.crt"))
        async with headwater.connect(url, token=token) as store:
            assert (await store.sync("large", path)).row_count == 1


async def test_what_is_past_a_limit_or_a_grant_is_refused_before_it_is_sent(hw, serve):
    url, path = await serve(max_upload_bytes=2_000_000, max_call_bytes=1000), hw.write("big.csv", ROWS)
    admin, viewer = [
        (await create_token(hw.writer, name, admin=name == "root")).secret for name in ("root", "vi")
    ]
    for token, error, words in (
        (admin, headwater.LimitError, "HEADWATER_MAX_UPLOAD_BYTES"),
        (viewer, headwater.ForbiddenError, "`write` grant"),
    ):
        async with Server(url, token).opened() as server:
            methods = []

            async def note(request, methods=methods):
                methods.append(request.method)

            server.http.event_hooks["request"].append(note)
            with pytest.raises(error, match=words):
                await sync_dataset(server, "big", None, None, [path])
            assert methods == ["GET"]
    async with headwater.connect(url, token=admin) as store:
        with pytest.raises(headwater.LimitError, match="HEADWATER_MAX_CALL_BYTES"):
            await store.import_sql("SELECT 1;" * 200, "long.sql")
        with pytest.raises(headwater.QueryError, match="HEADWATER_MAX_PAGE_SIZE"):
            await [node async for node in store.nodes("{ datasets(first: 5000) { nodes { id } } }")]


async def test_an_upload_may_take_longer_than_a_request_while_it_goes_on(hw, connect):
    client = await connect(request_seconds=0.01)
    await client.get("/api/calls/sync_dataset")
    whole = body(
        {"name": "slow", "namespace": None, "sync_type": None, "files": [[1, "a.csv"]]}, b"id\n1\n2\n"
    )

    async def slowly():
        for start in range(0, len(whole), 20):
            yield whole[start : start + 20]
            await asyncio.sleep(0.25)

    assert (await post(client, "sync_dataset", slowly()))["result"]["run"]["row_count"] == 2


async def test_a_server_opens_no_path_that_a_client_names(hw, connect, uploads):
    client, secret = await connect(), hw.write("secret.csv", "id\n1\n")
    asked = {"name": "stolen", "namespace": None, "sync_type": None}
    for files in ([str(secret)], [[0, str(secret)]], [[2, str(secret)]], [[1, ".."]]):
        assert "error" in await post(client, "sync_dataset", body(asked | {"files": files}, b"id\n"))
    named = await post(client, "sync_dataset", body(asked | {"files": [[1, str(secret)]]}, b"id\n"))
    assert (named["result"]["run"]["row_count"], secret.read_text()) == (0, "id\n1\n")


async def test_what_another_release_sends_is_refused_and_never_passed_over(hw, connect):
    client = await connect()
    script = {"origin": "a.sql", "sql": "SELECT 1", "dialect": None}
    asked = {"script": script, "namespace": "default", "refuse_mass_retraction": False}
    assert "result" in await post(client, "store_script", body(asked))
    for changed in (asked | {"newer": 1}, asked | {"script": script | {"newer": 1}}, {"script": script}):
        assert "same release" in (await post(client, "store_script", body(changed)))["error"]["message"]
    assert "same release" in (await post(client, "newer", body({})))["errors"][0]["message"]
    assert "ends within" in (await post(client, "store_script", body(asked)[:-5]))["errors"][0]["message"]


async def test_a_question_changes_nothing_and_nobody_writes_in_anothers_name(hw, connect):
    client = await connect()
    mutation = 'mutation { syncRows(dataset: "a", rows: []) { id } }'
    sent = body({"document": mutation, "variables": None, "operation": None})
    assert "only reads" in (await post(client, "run_query", sent))["error"]["message"]
    async with headwater.connect(str(client.base_url), principal="owner") as store:
        with pytest.raises(headwater.ForbiddenError, match="under its token's principal"):
            await store.query(mutation)
    assert await hw.one('{ dataset(name: "a") { id } }') is None


async def test_a_sync_whose_client_goes_is_aborted_and_changes_nothing(hw, serve):
    await hw.sync("held", [{"id": 1}])

    async def last_is(status):
        found = await hw.one('{ dataset(name: "held") { syncs(first: 1) { nodes { status } } } }')
        return found["syncs"]["nodes"][0]["status"] == status

    async with headwater.connect(await serve()) as store, hw.writer.database.transaction() as tx:
        await tx.execute("LOCK version IN EXCLUSIVE MODE")
        syncing = asyncio.create_task(store.sync("held", [{"id": 2}]))
        await until(lambda: last_is("IN_PROGRESS"))
        syncing.cancel()
        await until(lambda: last_is("ABORTED"))
    assert await hw.one('{ dataset(name: "held") { versions { totalCount } } }') == {
        "versions": {"totalCount": 1}
    }


async def test_a_question_has_a_time_limit(hw, serve):
    async with (
        Server(await serve(command_seconds=0.05)).opened() as server,
        hw.writer.database.transaction() as tx,
    ):
        await check_caller(server)
        await tx.execute("LOCK asset")
        with pytest.raises(headwater.LimitError, match="HEADWATER_COMMAND_SECONDS"):
            await load_impact(server, "any", None, None, None, [], False)


CUT_OFF = f'200 OK\r\nContent-Type: {ANSWER_TYPE}\r\n\r\n{{}}\n{{"result": ['


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("200 OK\r\nContent-Type: text/html\r\n\r\n<p>Sign in</p>", "not what this command expects"),
        ("404 Not Found\r\n\r\n", "answered 404 Not Found.* same release"),
        (
            "301 Moved\r\nLocation: https://new.example/api/calls/x\r\n\r\n",
            r"points to https://new.example\. ",
        ),
        ("413 Too Large\r\n\r\n", "in the proxy"),
        ("504 Gateway Timeout\r\n\r\n", "may or may not have been made"),
        (CUT_OFF, "was lost.* may or may not have been made"),
    ],
)
async def test_whatever_else_answers_gives_an_error_that_names_it(answer, words):
    async def respond(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        await reader.readline()
        writer.write(f"HTTP/1.1 {answer}".encode())
        writer.close()

    async with await asyncio.start_server(respond, "127.0.0.1", 0) as other:
        url = f"http://127.0.0.1:{other.sockets[0].getsockname()[1]}"
        async with Server(url).opened() as server:
            with pytest.raises(headwater.HeadwaterError, match=words):
                await sync_dataset(server, "a", None, None, [])
    async with Server(url).opened() as server:
        with pytest.raises(headwater.UnavailableError, match=r"Cannot reach .* Check HEADWATER_URL"):
            await load_health(server, 1)


def test_a_token_in_the_environment_goes_only_to_its_own_server(monkeypatch):
    monkeypatch.setenv("HEADWATER_TOKEN", " hw_1\n")
    assert named_server() is None
    assert named_server("https://a.example").token == "hw_1"
    monkeypatch.setenv("HEADWATER_URL", "https://a.example/lineage/graphql")
    assert (
        named_server()
        == named_server("https://a.example/lineage/")
        == Server("https://a.example/lineage", "hw_1")
    )
    assert named_server("https://b.example").token is None
    for wrong in (
        "a.example",
        "postgresql://me:hunter2@db/x",
        "https://me:hunter2@a.example",
        "http://a:b",
        "",
    ):
        with pytest.raises(headwater.HeadwaterError, match="server's address") as refused:
            named_server(wrong)
        assert "hunter2" not in str(refused.value)
