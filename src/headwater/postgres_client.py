"""Connecting to PostgreSQL by a URL with libpq's parameters, for the store and for sources alike."""

import os
import re
import socket
import ssl
from typing import Any

import asyncpg

from headwater.formats.postgres_urls import FILE_PARAMETERS, ConnectionSettingError, PostgresUrl, parse_url

# Not every system has each option, and macOS has its own name for the first.
_TCP_OPTIONS = {
    "keepalives_idle": getattr(socket, "TCP_KEEPIDLE", getattr(socket, "TCP_KEEPALIVE", None)),
    "keepalives_interval": getattr(socket, "TCP_KEEPINTVL", None),
    "keepalives_count": getattr(socket, "TCP_KEEPCNT", None),
    "tcp_user_timeout": getattr(socket, "TCP_USER_TIMEOUT", None),
}
# The SQLSTATEs with which a server or a pooler refuses a setting.
_BAD_SETTING = ("08P01", "22023", "42501", "42601", "42602", "42704", "55P02")
_DRIVER_COMPLAINTS = {
    "root certificate": "The `sslmode` needs a root certificate, and ~/.postgresql/root.crt does not exist. "
    "Add `sslrootcert=system` to the URL for the public authorities, or name a file in `sslrootcert`.",
    "TLS version": "`ssl_min_protocol_version` and `ssl_max_protocol_version` must be TLSv1.2 or TLSv1.3.",
    "direct TLS": "`sslnegotiation=direct` needs an `sslmode` of require, verify-ca or verify-full.",
    "rejected SSL": "The server offers no TLS, which the `sslmode` asks for. Turn TLS on there.",
}


async def connect(dsn: str | None = None, **options: Any) -> Any:
    """Open a connection. `options` are those of `asyncpg.connect`, and the URL's `connect_timeout` beats them.

    A failure that a parameter explains is a ConnectionSettingError. Any other is the driver's own.
    """
    parsed = parse_url(dsn or "")
    try:
        connection = await asyncpg.connect(**{**options, **parsed.arguments})
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.TargetServerAttributeNotMatched) as error:
        if explanation := _explain(error, parsed):
            raise ConnectionSettingError(explanation) from None
        raise
    try:
        _set_tcp_options(connection, parsed)
    except OSError:
        connection.terminate()
        raise
    return connection


def _set_tcp_options(connection: Any, url: PostgresUrl) -> None:
    # asyncpg has no public way to its socket.
    link = connection._transport.get_extra_info("socket")
    if link.family not in (socket.AF_INET, socket.AF_INET6):
        return
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, int(url.tcp.get("keepalives") != 0))
    for name, option in _TCP_OPTIONS.items():
        if option is not None and url.tcp.get(name, 0) > 0:
            try:
                link.setsockopt(socket.IPPROTO_TCP, option, url.tcp[name])
            except OSError:
                raise ConnectionSettingError(f"The URL's `{name}` is too large. Lower it.") from None


def _explain(error: Exception, url: PostgresUrl) -> str | None:
    """Return a message that names the parameter behind the error, if one is."""
    if isinstance(error, asyncpg.TargetServerAttributeNotMatched):
        return "No host is of the kind that `target_session_attrs` asks for. Correct it, or add such a host."
    if isinstance(error, asyncpg.PostgresError):
        return _refused_setting(error, url) if getattr(error, "sqlstate", "") in _BAD_SETTING else None
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            "The server's certificate is not trusted, has expired or is for another host. Name its "
            "authority's file in `sslrootcert`, and the host as the certificate does."
        )
    files = [name for name in FILE_PARAMETERS if name in url.parameters]
    if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
        for name in files:
            if not os.access(url.parameters[name], os.R_OK) or isinstance(error, IsADirectoryError):
                return f"The file that the URL's `{name}` names cannot be read. Correct its path."
    if isinstance(error, ssl.SSLError) and files and re.search("PEM|X509", str(error)):
        return f"A file in the URL's `{'` or `'.join(files)}` is not in PEM form, or `sslpassword` is wrong."
    return next((text for sign, text in _DRIVER_COMPLAINTS.items() if sign in str(error)), None)


def _refused_setting(error: Exception, url: PostgresUrl) -> str | None:
    words = re.findall(r"[\w.-]+", str(error).partition("\n")[0].lower())
    for name in url.server_settings:
        if name.lower() in words:
            return (
                f"The server does not know the URL's parameter `{name}`, or its value. Correct or remove it."
            )
    options = re.findall(r"-*[\w.-]+", url.parameters.get("options", "").lower())
    if any(name.removeprefix("--").removeprefix("-c") in words or name in words for name in options):
        return "The server refuses a setting in the URL's `options`. Correct or remove it."
    return None
