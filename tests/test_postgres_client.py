import asyncio
import socket
from contextlib import suppress

import pytest

from headwater.formats.postgres_urls import ConnectionSettingError, parse_url
from headwater.model.errors import UnavailableError
from headwater.notices import collecting_notices
from headwater.postgres_client import connect
from headwater.settings import Settings
from headwater.sources.postgres_rows import connected
from headwater.store.db.database import open_database
from tests.certificates import self_signed

USUAL = (
    "connect_timeout=10&keepalives=1&keepalives_idle=31&keepalives_count=4&tcp_user_timeout=9000&gssencmode=prefer"
    "&channel_binding=prefer&client_encoding=LATIN1&sslcompression=0&sslsni=1&sslcert=&target_session_attrs=read-write"
    "&fallback_application_name=shop&options=-c%20work_mem%3D7MB&statement_timeout=8000&"
)


def with_query(url, query):
    return f"{url}{'&' if '?' in url else '?'}{query}"


@pytest.fixture
async def tls_server(postgres_url, tmp_path, monkeypatch):
    """The URL of a loopback port that offers the test server over TLS, and the file of its certificate."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    file, context = self_signed(tmp_path)
    direct = await connect(postgres_url)
    address, parameters = direct._addr, direct._params
    await direct.close()

    async def copy(reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        with suppress(OSError):
            await reader.readexactly(8)
            writer.write(b"S")
            await writer.start_tls(context)
            is_path = isinstance(address, str)
            back = await (
                asyncio.open_unix_connection(address) if is_path else asyncio.open_connection(*address)
            )
            await asyncio.gather(copy(reader, back[1]), copy(back[0], writer))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        login = f"{parameters.user}:{parameters.password or ''}"
        yield f"postgresql://{login}@127.0.0.1:{port}/{parameters.database}", file


async def test_the_usual_parameters_work_for_a_source_and_for_the_store(database_url):
    url = with_query(database_url, USUAL)
    names = "application_name", "work_mem", "statement_timeout", "client_encoding"
    ask = "SELECT " + ", ".join(f"current_setting('{name}')" for name in names)
    async with connected(url, 10) as connection:
        assert tuple(await connection.fetchrow(ask)) == ("shop", "7MB", "8s", "UTF8")
    async with open_database(Settings(database_url=url)) as database:
        assert tuple((await database.fetch_alone(ask))[0]) == ("shop", "7MB", "8s", "UTF8")


@pytest.mark.parametrize(
    ("query", "said"),
    [
        (
            "sslmode=require&channel_binding=require",
            "`channel_binding`.*sslmode=verify-full&sslrootcert=system",
        ),
        ("gssencmode=require", "cannot honour the URL's `gssencmode`"),
        ("require_auth=scram-sha-256", "cannot honour the URL's `require_auth`"),
        ("sslmode=require&sslrootcert=system", "needs `sslmode=verify-full`"),
        ("sslMode=verify-full", "`sslMode` is unknown. Did you mean 'sslmode'"),
        ("sslmode=hunter2", "`sslmode` must be one of"),
        ("connect_timeout=hunter2", "`connect_timeout` must be a whole number"),
        ("pgbouncer=hunter2", "parameter `pgbouncer`"),
        ("statement_timeout=hunter2", "parameter `statement_timeout`"),
        ("options=-c%20hunter2%3D1", "`options`"),
        ("target_session_attrs=standby", "`target_session_attrs`"),
    ],
)
async def test_a_parameter_that_cannot_be_honoured_is_named_without_its_value(postgres_url, query, said):
    url = with_query(postgres_url, query)
    for opening in (connected(url, 10), open_database(Settings(database_url=url))):
        with pytest.raises(UnavailableError, match=said) as raised:
            await opening.__aenter__()
        assert "hunter2" not in str(raised.value)


async def test_certificates_are_checked_as_the_url_says(tls_server, monkeypatch):
    url, file = tls_server
    for query, said in [
        ("sslmode=verify-full", "Add `sslrootcert=system`"),
        ("sslrootcert=system", "certificate is not trusted"),
        (f"sslmode=verify-ca&sslrootcert={file}.gone", "`sslrootcert` names cannot be read"),
        (f"sslmode=verify-ca&sslrootcert={__file__}", "not in PEM form"),
    ]:
        with pytest.raises(ConnectionSettingError, match=said):
            await connect(f"{url}?{query}")
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    async with connected(f"{url}?sslrootcert=system&{USUAL}", 10) as connection:
        link = connection._transport.get_extra_info("socket")
        assert link.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert link.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT) == 4


def test_parameters_override_the_address_as_in_libpq():
    arguments = parse_url(
        "postgres://ann@db.example:6432/a?dbname=b&host=/run/pg&connect_timeout=0"
    ).arguments
    assert arguments == {
        "dsn": "postgres://ann@db.example:6432/a?host=%2Frun%2Fpg",
        "database": "b",
        "host": ["/run/pg"],
        "port": [6432],
        "timeout": None,
    }
    assert parse_url("postgres://db.example/a?ssl=true").parameters == {"sslmode": "require"}


def test_a_security_variable_that_cannot_be_honoured_gives_a_notice(monkeypatch):
    monkeypatch.setenv("PGCHANNELBINDING", "require")
    with collecting_notices(lambda _: None) as notices:
        parse_url("postgres://db.example/a")
    assert "PGCHANNELBINDING is not honoured" in notices[0]
