"""Sorts the identifiers in a statement's syntax trees by what they are, and by whether binding reached them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlglot import exp

from headwater.analysis.binding.binder import BOUND
from headwater.model.catalog.names import word_list

# An identifier directly under one of these gives a name, or is the name of something other than a table or column.
_LABELS = (
    *(exp.Alias, exp.Aliases, exp.TableAlias, exp.Window, exp.Lambda, exp.ColumnDef, exp.JSONColumnDef),
    *(exp.OpenJSONColumnDef, exp.PropertyEQ, exp.Kwarg, exp.Anonymous, exp.DataType, exp.Dot, exp.Parameter),
    *(exp.Placeholder, exp.Unnest, exp.OnConflict, exp.SessionParameter),
)
# Nothing below one of these reads data.
_INERT = (
    *(
        exp.Hint,
        exp.WithTableHint,
        exp.IndexTableHint,
        exp.QueryOption,
        exp.Lock,
        exp.NextValueFor,
        exp.DataType,
    ),
    *(exp.JSONPath, exp.ForClause),
)


@dataclass
class TreeNames:
    """The words in some syntax trees, case-folded."""

    labels: set[str] = field(default_factory=set)
    """Aliases, and the names of CTEs, windows, functions and the like."""
    bound: set[str] = field(default_factory=set)
    """Those that binding looked up as columns."""
    unbound_columns: list[exp.Expr] = field(default_factory=list)
    unbound_tables: list[exp.Table] = field(default_factory=list)
    unbound_stars: list[exp.Star] = field(default_factory=list)
    unbound_members: set[str] = field(default_factory=set)
    """The parts of names such as `doc.value(...)` that binding did not look up."""
    functions: set[str] = field(default_factory=set)
    """Those that are called, and that SQLGlot does not know."""


def tree_names(trees: Iterable[exp.Expr]) -> TreeNames:
    found = TreeNames()
    stack = [(tree, False) for tree in trees]
    while stack:
        node, inert = stack.pop()
        if isinstance(node, exp.Identifier):
            _sort(node, inert, found)
        elif not isinstance(node, exp.Literal):
            inert = inert or isinstance(node, _INERT) or _names_no_column(node)
            if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier | exp.Dot):
                if not inert and not node.meta_get(BOUND) and not isinstance(node.parts[-1], exp.Func):
                    found.unbound_tables.append(node)
            elif isinstance(node, exp.Star) and not (inert or node.meta_get(BOUND)):
                if isinstance(node.parent, exp.Select | exp.Column):
                    found.unbound_stars.append(node)
            elif isinstance(node, exp.Anonymous) and not inert:
                found.functions.add(node.name.casefold())
            elif isinstance(node, exp.Var) and node.name.startswith("@"):
                found.labels.update(word_list(node.name))
            elif isinstance(node, exp.JSONPathKey) or (
                isinstance(node, exp.Var) and isinstance(node.parent, exp.Parameter | exp.Kwarg)
            ):
                found.labels.add(node.name.casefold())
            stack.extend((child, inert) for child in node.iter_expressions())
    return found


def _names_no_column(node: exp.Expr) -> bool:
    """Whether the node is a collation, a file format, or the name of an argument."""
    parent = node.parent
    if isinstance(parent, exp.Table):
        return node.arg_key == "format"
    if isinstance(parent, exp.Collate):
        return node.arg_key == "expression"
    return node.arg_key == "this" and isinstance(parent, exp.Kwarg | exp.PropertyEQ)


def _sort(node: exp.Identifier, inert: bool, found: TreeNames) -> None:
    word, parent = node.name.casefold(), node.parent
    if isinstance(parent, exp.Table) and not inert:
        return
    if inert or isinstance(parent, _LABELS):
        found.labels.add(word)
        if isinstance(parent, exp.Dot) and not (inert or node.meta_get(BOUND)) and _has_method(node, parent):
            found.unbound_members.add(word)
    elif node.meta_get(BOUND):
        found.bound.add(word)
    elif not isinstance(parent, exp.Column):
        found.unbound_columns.append(node)
    elif node.arg_key == "this":
        found.unbound_columns.append(parent)


def _has_method(node: exp.Identifier, dot: exp.Dot) -> bool:
    """Whether a part of a dotted name stands just before a method."""
    if node.arg_key == "this":
        return isinstance(dot.expression, exp.Func)
    return isinstance(dot.parent, exp.Dot) and isinstance(dot.parent.expression, exp.Func)
