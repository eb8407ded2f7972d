"""Checks of an HTTP source's URL, path and headers. No message quotes the value, which may hold a secret."""

import re
from urllib.parse import urlsplit


def check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", url):
        raise ValueError(
            "This is not an HTTP address. Write it as https://host/path. A database's URL goes in the "
            "environment variable that `secret_env` names."
        )
    if "@" in parts.netloc:
        raise ValueError("An address holds no user or password. Name the secret's variable in `secret_env`.")
    return url


def check_path(path: str) -> str:
    if re.match(r"[A-Za-z][\w+.-]*://|//", path):
        raise ValueError("`path` goes on from the credential's `url`. Move the scheme and host there.")
    return path


def check_header_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
        raise ValueError("This is not a header's name. Write one such as X-Api-Key, without a value.")
    return name


def check_header_value(value: str) -> str:
    if not (value.isascii() and value.isprintable()):
        raise ValueError("A header's value is one line of ASCII. Remove the other characters.")
    return value.strip()
