"""Follows one path through a template and the macros that it calls."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from headwater.importers.dbt.jinja.syntax import FILTER, Tag, Unrenderable, parse_expression, parse_template
from headwater.importers.dbt.jinja.values import (
    Unknown,
    apply_method,
    combine,
    compare,
    is_known,
    is_scalar,
    joined,
    member,
    text_of,
    unknown_from,
)

_MAX_STEPS = 50_000
_MAX_DEPTH = 25
_RUNS_SQL = ("run_query", "return")
_METHODS = frozenset({*dir(str), *dir(list), *dir(dict)}) - {"copy"}
_CONSTANTS = {"true": True, "false": False, "none": None}

Variables = dict[str, object]


class Function(NamedTuple):
    """A function of dbt's context. It gets the positional and the named arguments."""

    call: Callable[[list[Any], Variables], object]


class MacroText(NamedTuple):
    text: str


class Choices:
    """Decides the conditions that are not known, path after path, until each has been both true and false."""

    def __init__(self) -> None:
        self._decided: dict[object, bool] = {}
        self._tried: set[tuple[object, bool]] = set()
        self._ways_to: dict[object, dict[object, bool]] = {}
        """For each condition, the decisions that first led to it."""

    def decide(self, place: object) -> bool:
        if place not in self._decided:
            if place not in self._ways_to:
                self._ways_to[place] = dict(self._decided)
            self._decided[place] = (place, True) not in self._tried
            self._tried.add((place, self._decided[place]))
        return self._decided[place]

    def next_path(self) -> bool:
        """Start a path to a condition that has not yet been false. Return False if there is none."""
        for place, way in self._ways_to.items():
            if (place, False) not in self._tried:
                self._tried.add((place, False))
                self._decided = way | {place: False}
                return True
        return False


class _Return(Exception):
    def __init__(self, value: object) -> None:
        self.value = value


class Interpreter:
    """`look_up` gives the value of a name that the template does not set."""

    def __init__(self, look_up: Callable[[str], object], choices: Choices) -> None:
        self._look_up, self._choices = look_up, choices
        self._steps = self._depth = 0
        self.queries: list[str] = []
        """The SQL that is run on the way. Where a call may run any, this holds the text of an unknown value."""
        self.hints: list[str] = []
        """The arguments of such calls."""

    def render(self, template: str) -> str:
        try:
            return self._block(parse_template(template), {})
        except _Return as returned:
            return text_of(returned.value)

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS or self._depth > _MAX_DEPTH:
            raise Unrenderable

    def _block(self, body: Sequence[Tag | str], variables: Variables) -> str:
        self._step()
        return joined(part if isinstance(part, str) else self._tag(part, variables) for part in body)

    def _tag(self, tag: Tag, variables: Variables) -> object:
        match tag.name:
            case "":
                return self._evaluate(tag.text, variables)
            case "if":
                return self._block(self._branch(tag, variables), variables)
            case "for":
                return self._loop(tag, variables)
            case "filter" | "snapshot":
                return self._block(tag.body, variables)
            case "do":
                self._evaluate(tag.text, variables)
            case "set":
                names, sign, value = tag.text.partition("=")
                found = self._evaluate(value, variables) if sign else self._block(tag.body, variables)
                _assign(names.partition("|")[0], found, variables)
            case "call" if re.match(r"(dbt\.)?statement\b", tag.text):
                self.queries.append(self._block(tag.body, variables))
            case _:
                raise Unrenderable
        return ""

    def _branch(self, tag: Tag, variables: Variables) -> Sequence[Tag | str]:
        for branch in (tag, *tag.others):
            if branch.name == "else" or self._holds(self._evaluate(branch.text, variables), branch):
                return branch.body
        return ()

    def _holds(self, condition: object, place: object) -> bool:
        return bool(condition) if is_known(condition) else self._choices.decide(place)

    def _loop(self, tag: Tag, variables: Variables) -> str:
        head = re.fullmatch(r"(.+?)\sin\b(.+?)(?:\sif\s(.+))?", tag.text, re.S)
        if not head:
            raise Unrenderable
        found = self._evaluate(head[2], variables)
        if isinstance(found, dict):
            found = apply_method(found, "keys", [])
        items = []
        for item in found if isinstance(found, list) else [Unknown.OTHER]:
            _assign(head[1], item, inner := dict(variables))
            if not head[3] or self._holds(self._evaluate(head[3], inner), tag):
                items.append(inner)
        for index, inner in enumerate(items):
            inner["loop"] = {
                "index": index + 1,
                "index0": index,
                "first": not index,
                "last": inner is items[-1],
            }
        if tag.others and not (items if isinstance(found, list) else self._holds(found, tag.others[0])):
            return self._block(tag.others[0].body, variables)
        return joined(self._block(tag.body, inner) for inner in items)

    def _evaluate(self, text: str, variables: Variables) -> object:
        if tree := parse_expression(text):
            return self._value(tree, variables)
        called = re.findall(r"(\w+)[\w.]*\s*\(", text)
        may_run = any(
            name in _RUNS_SQL or isinstance(self._look_up(name), MacroText | dict) for name in called
        )
        return self._undefined_call([text]) if may_run else Unknown.OTHER

    def _value(self, node: ast.expr, variables: Variables) -> Any:
        self._step()

        def value(part: ast.expr) -> Any:
            return self._value(part, variables)

        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                if name in variables:
                    return variables[name]
                return _CONSTANTS[name] if name in _CONSTANTS else self._look_up(name)
            case ast.List(items) | ast.Tuple(items):
                return list(map(value, items))
            case ast.Dict(keys, items):
                pairs = [(key and value(key), value(item)) for key, item in zip(keys, items, strict=True)]
                return {key if is_scalar(key) else Unknown: item for key, item in pairs}
            case ast.Attribute(owner, name) if name.startswith(FILTER):
                return apply_method(value(owner), name, [])
            case ast.Attribute(owner, name):
                return member(value(owner), name)
            case ast.Subscript(owner, key):
                return member(value(owner), value(key))
            case ast.BinOp(left, sign, right):
                return combine(sign, value(left), value(right))
            case ast.Compare(left, [sign], [right]):
                return compare(sign, value(left), value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return not found if is_known(found := value(operand)) else Unknown.OTHER
            case ast.UnaryOp(ast.USub(), operand):
                return combine(ast.Sub(), 0, value(operand))
            case ast.BoolOp(sign, operands):
                for operand in operands[:-1]:
                    if self._holds(found := value(operand), operand) is isinstance(sign, ast.Or):
                        return found if is_known(found) or isinstance(sign, ast.Or) else False
                return value(operands[-1])
            case ast.IfExp(condition, first, second):
                return value(first if self._holds(value(condition), node) else second)
            case ast.Call():
                return self._call(node, variables)
        return Unknown.OTHER

    def _call(self, node: ast.Call, variables: Variables) -> object:
        arguments = [self._value(argument, variables) for argument in node.args]
        named = {pair.arg or "": self._value(pair.value, variables) for pair in node.keywords}
        if isinstance(node.func, ast.Name) and node.func.id == "return_":
            raise _Return(arguments[0] if arguments else None)
        if isinstance(node.func, ast.Attribute):
            owner = self._value(node.func.value, variables)
            callee = Unknown.OTHER if node.func.attr.startswith(FILTER) else member(owner, node.func.attr)
            may_be_macro = callee is Unknown.UNDEFINED and node.func.attr not in _METHODS
            if not (isinstance(callee, Function | MacroText) or may_be_macro):
                return apply_method(owner, node.func.attr, arguments)
        else:
            callee = self._value(node.func, variables)
        if isinstance(callee, Function):
            return callee.call(arguments, named)
        if isinstance(callee, MacroText):
            return self._macro(callee.text, arguments, named)
        if callee is Unknown.SETTING:
            return unknown_from(callee, *arguments)
        return self._undefined_call([*arguments, *named.values()])

    def _undefined_call(self, arguments: Sequence[object]) -> Unknown:
        self.queries.append(Unknown.UNDEFINED.value)
        for argument in arguments:
            self.hints += map(text_of, argument if isinstance(argument, list) else [argument])
        return Unknown.UNDEFINED

    def _macro(self, text: str, arguments: Sequence[object], named: Mapping[str, object]) -> object:
        tag = next(
            (tag for tag in parse_template(text) if isinstance(tag, Tag) and tag.name == "macro"), None
        )
        # A parameter without a default may follow one with a default, so each gets one.
        head = tag and parse_expression(
            re.sub(r"(?<=[(,])\s*(\w+)\s*(?=[,)])(?![^\[]*\])", r"\1=none", tag.text)
        )
        if not tag or not isinstance(head, ast.Call) or head.args:
            raise Unrenderable
        names = [pair.arg or "" for pair in head.keywords]
        variables: Variables = {
            name: self._value(pair.value, {}) for name, pair in zip(names, head.keywords, strict=True)
        }
        variables |= {"varargs": list(arguments[len(names) :]), "kwargs": dict(named)}
        variables |= dict(zip(names, arguments, strict=False)) | dict(named)
        self._depth += 1
        try:
            return self._block(tag.body, variables)
        except _Return as returned:
            return returned.value
        finally:
            self._depth -= 1


def _assign(target: str, value: object, variables: Variables) -> None:
    names = [name.strip("() \t\r\n") for name in target.split(",")]
    for index, name in enumerate(names):
        owner, dot, field = name.partition(".")
        own = value if len(names) == 1 else member(value, index)
        if dot and isinstance(namespace := variables.get(owner), dict):
            namespace[field] = own
        else:
            variables[name] = own
