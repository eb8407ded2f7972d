"""Parsing numbers as people write them, with currency signs, thousands separators and either decimal mark."""

import re
from decimal import Decimal

CURRENCY = re.compile("[$€£¥₹₩₽₺₪]")

# Not NFKC, which would turn 2² into 22.
_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans(
    "\u2212\u2013\u00a0\u2009\u202f\u3000\u2019", "--    '"
)
_AROUND = re.compile(
    rf"([-+]?) ?(?:{CURRENCY.pattern} ?)?([-+]?)([\d.,](?:[\d.,' ]*[\d.,])?)([eE][-+]?\d{{1,4}})?"
    rf"(?: ?{CURRENCY.pattern})?(-?)",
    re.ASCII,
)
_MAX_LENGTH = 1000


def _digits(decimal: str, group: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?P<mark>[{group}' ])\d{{3}}(?:(?P=mark)\d{{3}})*"
    lakhs = r"[1-9]\d?(?:,\d\d)+,\d{3}" if group == "," else "(?!)"
    whole = rf"(?P<whole>\d+|{thousands}|{lakhs}|(?=[{decimal}]\d))"
    return re.compile(rf"{whole}(?:[{decimal}](?P<fraction>\d*))?")


_DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}
_NO_MARKS = str.maketrans("", "", ".,' ")


def to_ascii(text: str) -> str:
    """The text with plain forms for full-width digits, typographic minus signs and no-break spaces."""
    return (text if text.isascii() else text.translate(_ASCII)).strip()


def number_readings(text: str) -> dict[str, Decimal]:
    """The text's value by decimal mark (`.` or `,`), for each mark that makes it a valid number."""
    text = to_ascii(text)
    brackets = ""
    if text.startswith("(") and text.endswith(")"):
        text, brackets = text[1:-1].strip(), "-"
    parts = _AROUND.fullmatch(text) if len(text) <= _MAX_LENGTH else None
    if not parts or len(sign := brackets + parts[1] + parts[2] + parts[5]) > 1:
        return {}
    readings = {}
    for decimal, pattern in _DIGITS.items():
        digits = pattern.fullmatch(parts[3])
        # Nobody groups thousands before an exponent.
        if digits and not (parts[4] and digits["mark"]):
            whole = digits["whole"].translate(_NO_MARKS)
            readings[decimal] = Decimal(f"{sign}{whole}.{digits['fraction'] or ''}{parts[4] or ''}")
    return readings
