"""Dropping passwords from the names of connections, and from texts that hold such a name.

A name is known to be a connection's, so whatever could be a password goes. In a text such as SQL only what plainly
is one goes, since cutting anything else changes what the text says.
"""

import re
from collections.abc import Iterable
from functools import lru_cache, partial

_KEY = r"(?:\w{0,20}pass(?:word|wd)|pwd|client_?secret|access_?token|accountkey|sharedaccesskey)"
_BEFORE_SIGN = re.compile(rb"(?i)(?:password|passwd|pwd|secret|token|key)\s*=")
# What follows a host's colon is a port, and no password, if the authority ends after it.
_NO_PORT = r"(?!\d{0,5}(?:[/?#]|[;,][^@]{0,500}=|,[\w.-]+:\d)|\d{1,5},[\w.%-]+@)"
_ORACLE = r"oracle:(?:thin|oci8?|kprb):[^/\s@\']{1,200}"
_BRACED = r"\{(?:[^}]|\}\}){0,500}\}"

# Each pattern's first group is what stays before the password.
_IN_NAME = tuple(
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        rf"({_ORACLE})/.+(?=@)",
        r"^(oracle://[\w$#]+)/[^/?@]+(?=@)",
        # user/password@host, as SQL*Plus has it, where what follows is plainly an address.
        r"^((?:[\w+:-]+://)?[\w$#]+)/[^/@]+(?=@(?://|\(|[\w.-]+[:/]|[\w-]+\.[\w-]+\.))(?<!://)",
        rf"(://[^/:?#;=\[\s]*):{_NO_PORT}[^?]*?(?:\?[^=@]*)?(?=@[^@/?;]*(?:[/?;]|$))",
        r"^((?!mailto:|urn:|jdbc:|oracle:)[\w.$-]+):(?!//)[^/]+(?=@[^@]+$)",
    )
)
# MySQL lets each host of a list have its own user and password.
_ONE_HOST = r"([\w.%-]{1,200}):[^,@/\s]{0,200}(@[\w.-]{1,255}(?::\d{1,5})?)"
_HOST_LIST = re.compile(rf"(?<=://)(?:{_ONE_HOST},)+{_ONE_HOST}")
# Group 2 matches among settings that commas separate or brackets enclose, as Teradata and MySQL have them.
_PAIR_START = rf"(?:^|[?&;:\s]|([,(/])){_KEY}"
_LISTED_VALUE = r"(?![,)])[^;&]+?(?=,\s*\w+=|\)(?:[(),/?;]|$)|[;&]|$)"
_NO_NEXT_PAIR = r"(?!\s+\w+\s*=)"
_PAIR_IN_NAME = re.compile(
    rf"(?i)({_PAIR_START}\s*=){_NO_NEXT_PAIR}"
    rf"""\s*(?:{_BRACED}|'(?:[^'\\]|\\.)*'|"[^"]*"|(?(2){_LISTED_VALUE}|(?:[^;&]+(?=;)|[^;&\s]+)))"""
)

_PLACEHOLDER = r"(?:%[sLI]|%\(\w+\)s|\$\{\w+\}|\$\d+|\{\{|\{\w*\}@|[?:])"
# In a pattern for LIKE or a regular expression.
_WILDCARD = r"(?:[%_.*+?()]|\\[wS]){1,20}@"
_IN_TEXT = re.compile(
    rf"""(?i)({_ORACLE})/(?!{_PLACEHOLDER})(?:"[^"\s]{{1,200}}"|[^\s'"]{{1,200}})(?=@)"""
    rf"""|(://[^/:?#;=\[\s'"`]{{0,200}}):{_NO_PORT}(?!{_PLACEHOLDER}|{_WILDCARD})[^/\s'"`]{{1,500}}(?=@)"""
    rf"""|(?<![\w$#/.])([\w$#]{{1,128}})/(?!{_PLACEHOLDER})[^/@\s'"`]{{1,200}}(?=@(?://|\(DESCRIPTION))"""
)
_PAIR_IN_TEXT = rf"({_PAIR_START}=)(?!{_PLACEHOLDER})(?:{_BRACED}|(?(2){_LISTED_VALUE}|[^;&\s]+))"
_ODBC_KEY = r"(?:server|host|dsn|driver|data source|uid|user id)"
_LIBPQ_VALUE = r"""(?:''[^'\n]{1,200}''|(?:(?!\$\w{0,20}\$(?:[\s,;):]|$))[^\s'"]){1,200}+)"""
# Where a text can hold settings, each with how a password stands in them.
_SETTINGS_IN_TEXT = tuple(
    (re.compile(settings, re.IGNORECASE), re.compile(pair, re.IGNORECASE))
    for settings, pair in (
        # In an address.
        (r"""(?:://|jdbc:)[^\s'"`]{1,2000}""", _PAIR_IN_TEXT),
        # ODBC's, as a whole string. Only there may spaces surround the signs, as they do in SQL's assignments.
        (
            rf"""(?<=['"])(?=\w)(?=(?:[^'"]{{0,2000}};\s*)?{_ODBC_KEY} *=)"""
            r"""[\w ]{1,40}=[^'";]{0,200}+(?:;\s*+[\w ]{1,40}=[^'";]{0,200}+)++;?\s*(?=['"])""",
            rf"((?:^|;)\s*{_KEY} *=) *+(?!{_PLACEHOLDER})(?:{_BRACED}|[^;]+)",
        ),
        # ODBC's, anywhere.
        (
            rf"""(?<![\w.]){_ODBC_KEY}=[^\n'"`;]{{1,200}}(?:;[\w ]{{1,40}}=[^\n'"`;]{{0,200}})+""",
            _PAIR_IN_TEXT,
        ),
        # libpq's, as a whole string. No SQL expression is a row of pairs with only spaces between them.
        (
            r"""(?:^|(?<=['"])|(?<=[\s(,])\$\w{0,20}\$)"""
            rf"""(?:\s{{0,200}}+\w{{1,40}}+\s*+=(?:{_NO_NEXT_PAIR}\s*+{_LIBPQ_VALUE})?+){{2,}}+""",
            rf"""((?:^|[\s$]){_KEY}\s*=){_NO_NEXT_PAIR}\s*+(?!(?:'')?{_PLACEHOLDER}){_LIBPQ_VALUE}""",
        ),
    )
)
_NAMES_CONNECTION = re.compile(rf"(?i)://|jdbc:|\b(?:{_ODBC_KEY}|hostaddr|dbname|user)\s*=")
_WHOLE_NAME = re.compile(r"(?i)(?:jdbc:|oracle:|[a-z][\w+.:-]{0,50}://)\S{1,2000}")
_LONGEST_NAME = 2000


def may_hold_password(text: bytes) -> bool:
    """Whether a document could hold a password. This quick test spares most documents a full search."""
    return b"@" in text or (b"=" in text and _BEFORE_SIGN.search(text) is not None)


def name_without_password(name: str) -> str:
    """Drop the password from a namespace: a URL, a JDBC or Oracle address, a DSN, or a list of settings."""
    if "@" not in name and "=" not in name:
        return name
    return _cleaned_name(name) if len(name) <= _LONGEST_NAME else text_without_passwords(name)


@lru_cache(maxsize=1000)
def _cleaned_name(name: str) -> str:
    name = _PAIR_IN_NAME.sub(r"\1", name)
    name, lists = _HOST_LIST.subn(lambda found: re.sub(_ONE_HOST, r"\1\2", found[0]), name)
    if lists:
        return name
    for pattern in _IN_NAME:
        cleaned, found = pattern.subn(r"\1", name, count=1)
        if found:
            return cleaned
    return name


def text_without_passwords(text: str) -> str:
    """Drop the passwords from SQL, a message or other free text. A text without any is returned as it is."""
    if not may_hold_password(text.encode(errors="replace")):
        return text
    if len(text) <= _LONGEST_NAME and _WHOLE_NAME.fullmatch(text):
        return _cleaned_name(text)
    for settings, pair in _SETTINGS_IN_TEXT:
        text = settings.sub(partial(_without_values, pair), text)
    return _IN_TEXT.sub(lambda found: found[1] or found[2] or found[3], text)


def _without_values(pair: re.Pattern[str], settings: re.Match[str]) -> str:
    return pair.sub(r"\1", settings[0]) if _NAMES_CONNECTION.search(settings[0]) else settings[0]


def changed_by_dropping_passwords(texts: Iterable[str]) -> dict[str, str]:
    """The texts that hold a password, each with what is left without it."""
    return {text: cleaned for text in texts if (cleaned := text_without_passwords(text)) != text}
