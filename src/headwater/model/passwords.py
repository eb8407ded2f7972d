"""Dropping passwords from the names of connections, and from texts that hold such a name.

A name is known to be a connection's, so whatever could be a password goes. In a text such as SQL only what plainly
is one goes, since cutting anything else changes what the text says.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

_KEY = r"(?:\w{0,20}pass(?:word|wd)|pwd|client_?secret|access_?token|accountkey|sharedaccesskey)"
_BEFORE_SIGN = re.compile(rb"(?i)(?:password|passwd|pwd|secret|token|key)\s*=")
# What follows a host's colon is a port, and no password, if the authority ends after it.
_NO_PORT = r"(?!\d{0,5}(?:[/?#]|[;,][^@]{0,500}=|,[\w.-]+:\d))"
_ORACLE = r"oracle:(?:thin|oci8?|kprb):[^/\s@\']{1,200}"
_BRACED = r"\{(?:[^}]|\}\}){0,500}\}"

# Each pattern's first group is what stays before the password.
_IN_NAME = tuple(
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        rf"({_ORACLE})/.+(?=@)",
        # user/password@host, as SQL*Plus has it, where what follows is plainly an address.
        r"^((?:[\w+:-]+://)?[\w$#]+)/[^/@]+(?=@(?://|\(|[\w.-]+[:/]|[\w-]+\.[\w-]+\.))(?<!://)",
        rf"(://[^/:?#;=\[\s]*):{_NO_PORT}[^?]*?(?:\?[^=@]*)?(?=@[^@/?;]*(?:[/?;]|$))",
        r"^((?!mailto:|urn:|jdbc:|oracle:)[\w.$-]+):(?!//)[^/]+(?=@[^@]+$)",
    )
)
_PAIR_IN_NAME = re.compile(
    rf"(?i)((?:^|[?&;,:/\s]){_KEY}\s*=)(?!\s+\w+\s*=)"
    rf"""\s*(?:{_BRACED}|'(?:[^'\\]|\\.)*'|"[^"]*"|[^;&]+(?=;)|[^;&\s]+)"""
)

_PLACEHOLDER = r"(?:%[sLI]|%\(\w+\)s|\$\{\w+\}|\$\d+|\{\{|\{\w*\}@|[?:])"
_IN_TEXT = re.compile(
    rf"""(?i)({_ORACLE})/(?!{_PLACEHOLDER})(?:"[^"\s]{{1,200}}"|[^\s'"]{{1,200}})(?=@)"""
    rf"""|(://[^/:?#;=\[\s'"`]{{0,200}}):{_NO_PORT}(?!{_PLACEHOLDER})[^/\s'"`]{{1,500}}(?=@)"""
)
# An address, or a whole string of settings as libpq and ODBC write them.
_SETTINGS_IN_TEXT = re.compile(
    r"""(?i)(?:://|jdbc:)[^\s'"`]{1,2000}"""
    r"""|(?<![\w.])(?:server|host|dsn|driver|data source|uid|user id)=[^\n'"`;]{1,200}"""
    r"""(?:;[\w ]{1,40}=[^\n'"`;]{0,200})+"""
    r"""|(?:^|(?<=['"]))(?=[^'"]{0,2000}\b(?:host|hostaddr|dbname|user)=)(?:\w{1,40}=[^\s'"]{1,200} *)+(?=['"]|$)"""
)
_PAIR_IN_TEXT = re.compile(rf"(?i)((?:^|[?&;,:/\s]){_KEY}=)(?!{_PLACEHOLDER})(?:{_BRACED}|[^;&\s]+)")
_WHOLE_NAME = re.compile(r"(?i)(?:jdbc:|oracle:|[a-z][\w+.:-]{0,50}://)\S{1,2000}")
_LONGEST_NAME = 2000


def may_hold_password(text: bytes) -> bool:
    """A quick look at a whole document, which spares most of them a closer one."""
    return b"@" in text or (b"=" in text and _BEFORE_SIGN.search(text) is not None)


def name_without_password(name: str) -> str:
    """For a namespace: a URL, a JDBC or Oracle address, a DSN, or a list of settings."""
    if "@" not in name and "=" not in name:
        return name
    return _cleaned_name(name) if len(name) <= _LONGEST_NAME else text_without_passwords(name)


@lru_cache(maxsize=1000)
def _cleaned_name(name: str) -> str:
    name = _PAIR_IN_NAME.sub(r"\1", name)
    for pattern in _IN_NAME:
        cleaned, found = pattern.subn(r"\1", name, count=1)
        if found:
            return cleaned
    return name


def text_without_passwords(text: str) -> str:
    """For SQL, messages and other free text. One that holds no password is returned as it is."""
    if not may_hold_password(text.encode(errors="replace")):
        return text
    if len(text) <= _LONGEST_NAME and _WHOLE_NAME.fullmatch(text):
        return _cleaned_name(text)
    text = _SETTINGS_IN_TEXT.sub(lambda found: _PAIR_IN_TEXT.sub(r"\1", found[0]), text)
    return _IN_TEXT.sub(lambda found: found[1] or found[2], text)


def changed_by_dropping_passwords(texts: Iterable[str]) -> dict[str, str]:
    """The texts that hold a password, each with what is left without it."""
    return {text: cleaned for text in texts if (cleaned := text_without_passwords(text)) != text}
