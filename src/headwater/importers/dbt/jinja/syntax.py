"""Parses a Jinja template into its tags, and a Jinja expression into Python's syntax tree."""

import ast
import keyword
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_OPENER = re.compile(r"\{[{%#]")
_WITHIN_TAG = re.compile(rf"{_STRING}|%\}}|[{{}}]", re.S)
_END_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_BLOCKS = frozenset({"if", "for", "macro", "call", "filter", "with", "snapshot", "test"})
_EXPRESSION_PART = re.compile(
    rf"(?P<string>{_STRING})|\|\s*(?P<filter>\w+)|(?P<word>[A-Za-z_]\w*)|~|\n", re.S
)
_SHARED_KEYWORDS = frozenset({"and", "or", "not", "in", "is", "if", "else", "True", "False", "None"})
FILTER = "filter__"
"""Starts the name of the method that a filter is parsed as."""


class Unrenderable(Exception):
    """The template is malformed, or too large to follow."""


@dataclass(eq=False)
class Tag:
    """A tag. `{{ }}` has no name. A block has a body, and its `elif` and `else` tags are its `others`."""

    name: str
    text: str
    body: list["Tag | str"] = field(default_factory=list)
    others: list["Tag"] = field(default_factory=list)


def _end_of_tag(template: str, at: int, closer: str) -> int:
    if closer == "#}" and (end := template.find(closer, at)) >= 0:
        return end
    depth = 0
    for found in () if closer == "#}" else _WITHIN_TAG.finditer(template, at):
        if not depth and template.startswith(closer, found.start()):
            return found.start()
        depth += {"{": 1, "}": -1}.get(found[0], 0)
    raise Unrenderable


def pieces(template: str) -> Iterator[Tag | str]:
    """Yield the texts and tags of a template in order, without comments."""
    at, trims = 0, False
    while opener := _OPENER.search(template, at):
        end = _end_of_tag(template, opener.end(), {"{{": "}}", "{%": "%}", "{#": "#}"}[opener[0]])
        inside, before = template[opener.end() : end], template[at : opener.start()]
        before = before.lstrip() if trims else before
        yield before.rstrip() if inside.startswith("-") else before
        at, trims, inside = end + 2, inside.endswith("-"), inside.strip("-+").strip()
        if opener[0] == "{{":
            yield Tag("", inside)
        elif opener[0] == "{%" and inside == "raw" and (closing := _END_RAW.search(template, at)):
            yield template[at : closing.start()]
            at = closing.end()
        elif opener[0] == "{%" and (name := re.match(r"\w+", inside)):
            yield Tag(name[0], inside[name.end() :].strip().removesuffix(":"))
    yield template[at:].lstrip() if trims else template[at:]


@lru_cache(maxsize=1024)
def parse_template(template: str) -> list[Tag | str]:
    stack = [Tag("", "")]
    for piece in pieces(template):
        block = stack[-1]
        if isinstance(piece, Tag) and piece.name.startswith("end"):
            if len(stack) == 1 or piece.name != f"end{stack.pop().name}":
                raise Unrenderable
        elif isinstance(piece, Tag) and piece.name in ("elif", "else"):
            block.others.append(piece)
        else:
            (block.others[-1] if block.others else block).body.append(piece)
            if isinstance(piece, Tag) and (
                piece.name in _BLOCKS or (piece.name == "set" and "=" not in piece.text)
            ):
                stack.append(piece)
    if len(stack) > 1 or stack[0].others:
        raise Unrenderable
    return stack[0].body


def _in_python(found: re.Match[str]) -> str:
    if found["string"]:
        return repr(
            re.sub(r"\\(.)", lambda pair: {"n": "\n", "t": "\t"}.get(pair[1], pair[1]), found[0][1:-1])
        )
    if found["filter"]:
        return f" .{FILTER}{found['filter']}"
    if found["word"]:
        return (
            f"{found[0]}_" if keyword.iskeyword(found[0]) and found[0] not in _SHARED_KEYWORDS else found[0]
        )
    return "@" if found[0] == "~" else " "


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> ast.expr | None:
    """Return an expression's tree, or None if it has a form that Python lacks.

    `~` becomes `@`, a filter becomes a method, and a name that Python reserves gets an underscore at its end.
    """
    python = _EXPRESSION_PART.sub(_in_python, text)
    # Jinja lets a conditional expression go without `else`.
    for ending in ("", " else ''"):
        try:
            return ast.parse(f"({python}{ending})", mode="eval").body
        except (SyntaxError, ValueError, MemoryError, RecursionError):
            continue
    return None
