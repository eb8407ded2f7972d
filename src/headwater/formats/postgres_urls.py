"""Reading a PostgreSQL URL's parameters as libpq does, and putting them as asyncpg takes them.

No message quotes a value or a part before the `?`, since a badly escaped password can be any of them.
"""

import os
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_plus, urlencode, urlsplit

import certifi

from headwater.model.errors import suggest
from headwater.notices import notify

FILE_PARAMETERS = ("sslrootcert", "sslcert", "sslkey", "sslcrl")
_VERIFY = "sslmode=verify-full&sslrootcert=system"
_READ_BY_DRIVER = {
    *FILE_PARAMETERS,
    *("host", "port", "dbname", "database", "user", "password", "passfile", "service"),
    *("sslmode", "sslpassword", "sslnegotiation", "ssl_min_protocol_version", "ssl_max_protocol_version"),
    *("target_session_attrs", "krbsrvname", "gsslib"),
}
_TCP = ("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout")
_WITHOUT_EFFECT = ("client_encoding", "sslcompression", "load_balance_hosts", "max_protocol_version")
_CHOICES = {
    "sslmode": ("disable", "allow", "prefer", "require", "verify-ca", "verify-full"),
    "sslnegotiation": ("postgres", "direct"),
    "target_session_attrs": ("any", "read-write", "read-only", "primary", "standby", "prefer-standby"),
    "gsslib": ("gssapi", "sspi"),
    "channel_binding": ("disable", "prefer", "require"),
    "gssencmode": ("disable", "prefer", "require"),
    "ssl": ("true",),
    "requiressl": ("0", "1"),
}
# What asyncpg cannot do, each with the values that do not ask for it.
_UNSUPPORTED: dict[str, tuple[str, ...]] = {
    "channel_binding": ("disable", "prefer"),
    "gssencmode": ("disable", "prefer"),
    "gssdelegation": ("0",),
    "sslcertmode": ("allow",),
    "sslsni": ("1",),
    "min_protocol_version": ("3.0",),
    "replication": ("0", "false", "off", "no"),
    **dict.fromkeys(("require_auth", "requirepeer", "sslcrldir", "sslkeylogfile"), ()),
    **dict.fromkeys(("oauth_issuer", "oauth_client_id", "oauth_client_secret", "oauth_scope"), ()),
    **dict.fromkeys(("scram_client_key", "scram_server_key"), ()),
}
_INSTEAD = {
    "channel_binding": f"Remove it, and have the server's certificate checked instead: put `{_VERIFY}` in "
    "place of the URL's `sslmode`. For a private authority, name its file in place of `system`",
    "gssencmode": f"Remove it, and encrypt with TLS instead: `{_VERIFY}`",
    "require_auth": f"Remove it, and have the server's certificate checked instead: `{_VERIFY}`",
    "sslcrldir": "Join the lists in one file, and name that in `sslcrl`",
}
_UNSUPPORTED_VARIABLES = {
    "PGCHANNELBINDING": "channel_binding",
    "PGGSSENCMODE": "gssencmode",
    "PGREQUIREAUTH": "require_auth",
}
# The server would refuse a misspelled one of these only after it got the password, and a pooler may ignore it.
_SECURITY_NAME = re.compile(r"(?:ssl(?!_renegotiation)|tls|gss|channel.?bind)[a-z_-]{0,24}", re.IGNORECASE)


class ConnectionSettingError(ConnectionError):
    """A connection failed because of a setting. The message names it and the fix, and holds no secret."""


@dataclass(frozen=True, slots=True)
class PostgresUrl:
    """A URL, taken apart into what the driver, the socket and the server each need."""

    arguments: Mapping[str, Any]
    """Keyword arguments of `asyncpg.connect`."""
    tcp: Mapping[str, int]
    """The `keepalives` parameters and `tcp_user_timeout`."""
    parameters: Mapping[str, str]
    """The parameters that go to the driver."""

    @property
    def server_settings(self) -> list[str]:
        """The names of the parameters that the driver passes on to the server."""
        return [name for name in self.parameters if name not in _READ_BY_DRIVER]


def parse_url(url: str) -> PostgresUrl:
    """Raises ConnectionSettingError for a parameter that cannot be honoured, and ValueError for a malformed URL."""
    base, _, query = url.partition("?")
    if not base.lower().startswith(("postgresql://", "postgres://")):
        raise ValueError("not a PostgreSQL URL")
    pairs = [pair.split("=", 1) for pair in query.split("&") if pair]
    given = {unquote_plus(name): unquote_plus(value) for name, value in pairs if value}
    _check_choices(given)
    _take_unsupported(given)
    _settle_tls(given)
    arguments = _take_address(base, given)
    if "connect_timeout" in given:
        seconds = _take_number(given, "connect_timeout")
        arguments["timeout"] = seconds if seconds > 0 else None
    tcp = {name: _take_number(given, name) for name in _TCP if name in given}
    if fallback := given.pop("fallback_application_name", None):
        given.setdefault("application_name", fallback)
    given = {name: value for name, value in given.items() if name not in _WITHOUT_EFFECT}
    parsed = PostgresUrl({"dsn": f"{base}?{urlencode(given)}", **arguments}, tcp, given)
    if name := next(filter(_SECURITY_NAME.fullmatch, parsed.server_settings), None):
        known = sorted(filter(_SECURITY_NAME.fullmatch, {*_READ_BY_DRIVER, *_UNSUPPORTED}))
        raise ConnectionSettingError(f"The URL's parameter `{name}` is unknown. {suggest(name, known)}")
    return parsed


def _check_choices(given: Mapping[str, str]) -> None:
    for name, choices in _CHOICES.items():
        if name in given and given[name].replace("_", "-") not in choices:
            raise ConnectionSettingError(f"The URL's `{name}` must be one of: {', '.join(choices)}.")


def _take_unsupported(given: dict[str, str]) -> None:
    for variable, name in _UNSUPPORTED_VARIABLES.items():
        is_asked = os.environ.get(variable, "") not in ("", *_UNSUPPORTED[name])
        if is_asked and name not in given and given.get("sslmode") != "disable":
            notify(f"{variable} is not honoured: Headwater's PostgreSQL driver cannot. {_INSTEAD[name]}.")
    for name, harmless in _UNSUPPORTED.items():
        if name in given and given.pop(name) not in harmless:
            fix = _INSTEAD.get(name, "Remove it if you can do without")
            raise ConnectionSettingError(f"Headwater's driver cannot honour the URL's `{name}`. {fix}.")


def _settle_tls(given: dict[str, str]) -> None:
    """Put libpq's older spellings of `sslmode`, and `sslrootcert=system`, as the driver knows them."""
    for name in ("ssl", "requiressl"):
        if given.pop(name, "0") != "0" and given.get("sslmode", "prefer") in ("disable", "allow", "prefer"):
            given["sslmode"] = "require"
    if given.get("sslrootcert", os.environ.get("PGSSLROOTCERT")) != "system":
        return
    mode = _sslmode(given) or "verify-full"
    if mode == "disable" and "sslrootcert" not in given:
        return
    if mode != "verify-full":
        raise ConnectionSettingError(
            "`sslrootcert=system` needs `sslmode=verify-full`, since anybody can get a certificate from a "
            "public authority. Set that."
        )
    # Python has no file of the system's authorities on Windows, nor in some builds for macOS.
    file = os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile or certifi.where()
    if not os.access(file, os.R_OK):
        raise ConnectionSettingError("The file that SSL_CERT_FILE names cannot be read. Correct or unset it.")
    given.update(sslmode=mode, sslrootcert=file)


def _sslmode(given: Mapping[str, str]) -> str:
    return given.get("sslmode", os.environ.get("PGSSLMODE", "")).replace("_", "-")


def _take_address(base: str, given: dict[str, str]) -> dict[str, Any]:
    """Return the arguments that let parameters override what stands before the `?`, as in libpq."""
    names = {"user": "user", "password": "password", "dbname": "database"}
    arguments: dict[str, Any] = {names[name]: given.pop(name) for name in names if name in given}
    hosts = urlsplit(base).netloc.rpartition("@")[2]
    if "hostaddr" in given and (hosts or "host" in given) and _sslmode(given) == "verify-full":
        raise ConnectionSettingError(
            "Headwater's driver cannot check a certificate for one host while it connects to the URL's "
            "`hostaddr`. Remove `hostaddr`."
        )
    if "port" in given:
        if not re.fullmatch(r"\d{1,5}(,\d{1,5})*", given["port"]):
            raise ConnectionSettingError("The URL's `port` must be a number, or one for each host.")
        arguments["port"] = [int(port) for port in given.pop("port").split(",")]
    if host := given.pop("hostaddr", None) or (hosts and given.get("host")):
        arguments["host"] = host.split(",")
        arguments.setdefault("port", [int(port) for port in re.findall(r":(\d+)(?=,|$)", hosts)] or None)
    return arguments


def _take_number(given: dict[str, str], name: str) -> int:
    if not re.fullmatch(r"\s*[-+]?\d{1,9}\s*", given[name]):
        raise ConnectionSettingError(f"The URL's `{name}` must be a whole number.")
    return int(given.pop(name))
