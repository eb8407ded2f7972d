"""Binds the FROM clause: tables, subqueries and the joins between them."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from headwater.analysis.binding.binder import BOUND, Binder, Unreadable, relation_of
from headwater.analysis.binding.computed.conditions import condition_reads, using
from headwater.analysis.binding.computed.writing_out import in_item
from headwater.analysis.binding.constructs.arguments import RUN_TIME_NAME, function_name, written_name
from headwater.analysis.binding.constructs.files import file_named
from headwater.analysis.binding.constructs.system import earlier_result
from headwater.analysis.binding.constructs.table_groups import wildcard_tables
from headwater.analysis.binding.expressions import reads, value_of
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.pivots import pivoted, recognized
from headwater.analysis.binding.scopes import Scope, Table, without
from headwater.analysis.binding.table_functions import function_table
from headwater.analysis.binding.values import Offsets, Ref, Relation, Value, all_of, matching, through
from headwater.analysis.effects import Parts
from headwater.model.lineage.reports import Flow

# What may follow a table to choose among its rows or versions.
_ROW_CLAUSES = ("sample", "version", "when", "changes", "system_time")
_NAMES = (exp.Identifier, exp.Dot, exp.Parameter, exp.Var, exp.Literal, exp.DynamicIdentifier)


def table_name(node: exp.Expr, binder: Binder) -> tuple[Parts, Offsets | None]:
    """Return the parts of a table's name, and its position in the script."""
    this = node.this
    node.meta[BOUND] = True
    if isinstance(this, exp.DynamicIdentifier | exp.Literal):
        text = this.this if isinstance(this, exp.DynamicIdentifier) else this
        if isinstance(text, exp.Column | exp.Identifier):
            raise Unreadable(RUN_TIME_NAME)
        return written_name(text, binder), binder.where(text)
    if isinstance(this, exp.Parameter):
        return (f"@{this.name}".casefold(),), None
    if not isinstance(node, exp.Table) or not isinstance(this, _NAMES):
        raise Unreadable("A table's name is expected here. Check the statement and the dialect.")
    parts = node.parts
    written = [(part.name, bool(part.args.get("quoted"))) for part in parts]
    if node.args.get("catalog") and not node.db:
        written.insert(1, ("", False))
    prefix = "##" if this.args.get("global_") else "#" if this.args.get("temporary") else ""
    written[-1] = (prefix + written[-1][0], written[-1][1])
    return binder.rules.fold_table(written), binder.where(parts[0], parts[-1])


def alias_of(node: exp.Expr, binder: Binder) -> tuple[str, list[str]]:
    """Return a node's alias, or "", and the column names that the alias lists."""
    alias = node.args.get("alias")
    if not isinstance(alias, exp.TableAlias):
        return "", []
    return binder.name(alias.this) if alias.this else "", [binder.name(name) for name in alias.columns]


def aliased(relation: Relation, node: exp.Expr, binder: Binder) -> Relation:
    """Rename a relation's columns to those that the node's alias lists."""
    names = alias_of(node, binder)[1]
    # Names go by position, so each column up to the last that is renamed has to stay where it is.
    binder.note_named(relation.columns[: len(names)], None)
    return renamed(relation, names)


def renamed(relation: Relation, names: Sequence[str]) -> Relation:
    """Rename the first columns of a relation. From a gap on, a name could be any of the columns that are left."""
    if not names:
        return relation
    columns = relation.columns
    sure = next((index for index, column in enumerate(columns) if column.name is None), len(columns))
    named = [column.named(name) for column, name in zip(columns[:sure], names, strict=False)]
    if len(names) <= sure:
        return Relation((*named, *columns[len(names) :]), relation.rows)
    unsure = all_of(columns[sure:], Flow.UNSPECIFIED)
    return Relation((*named, *(Value(name, unsure) for name in names[sure:])), relation.rows)


class FromClause:
    """Fills a scope with the tables of a FROM clause, and gathers in `rows` the reads that decide its rows."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.binder = scope.binder
        self.rows: set[Ref] = set()
        # USING looks no further left than the last comma.
        self._group = 0

    def add(self, node: exp.Expr) -> None:
        """Add a table or subquery, as if it followed a comma."""
        self._group = len(self.scope.columns)
        self.scope.columns = [*self.scope.columns, *self._item(node)]

    def extend(self, node: exp.Expr) -> None:
        """Add the joins and lateral views that hang on a node."""
        items = [*(node.args.get("joins") or ()), *(node.args.get("laterals") or ())]
        for item in sorted(items, key=_position) if node.args.get("laterals") else items:
            if isinstance(item, exp.Join):
                self._join(item)
            else:
                self.add(item)
        if isinstance(node, exp.Select):
            self.choose_rows(node)
            self._pivots(node)

    def _pivots(self, node: exp.Expr) -> None:
        scope = self.scope
        for pivot in node.args.get("pivots") or ():
            self._replace_all(aliased(pivoted(pivot, scope), pivot, self.binder), pivot)

    def _replace_all(self, relation: Relation, node: exp.Expr) -> None:
        alias, _ = alias_of(node, self.binder)
        names = [(alias,)] if alias else [table.names for table in self.scope.tables]
        self.scope.tables = [Table(name, relation) for name in names]
        self.scope.columns = relation.columns
        self.rows |= relation.rows

    def _item(self, node: exp.Expr) -> Sequence[Value]:
        """Bind an item in a scope of its own, where its nested joins and pivots see only it."""
        inner = FromClause(self.scope.child())
        self.binder.budget.descend(lambda: inner._fill(node, self.scope))
        self.scope.tables = [*self.scope.tables, *inner.scope.tables]
        self.scope.implied = [*self.scope.implied, *inner.scope.implied]
        self.rows |= inner.rows
        return inner.scope.columns

    def _fill(self, node: exp.Expr, beside: Scope) -> None:
        binder, scope = self.binder, self.scope
        alias, _ = alias_of(node, binder)
        inside = node.this
        if isinstance(node, exp.Pivot | exp.MatchRecognize):
            self.add(inside)
            relation = (pivoted if isinstance(node, exp.Pivot) else recognized)(node, scope)
            self._replace_all(aliased(relation, node, binder), node)
        elif isinstance(node, exp.Final | exp.Stream):
            self.add(inside)
        elif isinstance(node, exp.Subquery) and (isinstance(inside, exp.Table) or _is_joined(inside)):
            self.add(inside)
            if alias:
                self._replace_all(aliased(Relation(tuple(scope.columns)), node, binder), node)
        else:
            names, relation = self._relation(node, beside)
            if binder.parsed:
                binder.parsed.relations[id(node)] = relation
            relation = in_item(aliased(relation, node, binder), node, alias or ".".join(names))
            scope.tables = [Table((alias,) if alias else names, relation)]
            scope.tables += [Table(*table) for table in relation.tables if not alias]
            scope.columns = relation.columns
            self.rows |= relation.rows
            if isinstance(node, exp.Unnest) and binder.rules.among("bigquery") and alias_of(node, binder)[1]:
                self._name_elements(relation)
        self.choose_rows(node)
        self._pivots(node)
        self.extend(node)

    def _name_elements(self, relation: Relation) -> None:
        """In BigQuery, the alias of an array names each element, and `*` stands for a struct's fields."""
        element, *offset = relation.columns
        self.scope.tables = [Table((element.name or "",), Relation((element,)))]
        if element.fields and all(field.name for field in element.fields):
            self.scope.columns, self.scope.implied = [*element.fields, *offset], [element]
        else:
            self.scope.implied = element.fields or [Value(None, element.refs)]

    def choose_rows(self, node: exp.Expr) -> None:
        """Add what a sample, or a time to travel to, reads."""
        for clause in filter(None, map(node.args.get, _ROW_CLAUSES)):
            scope = self.scope.child()
            scope.constants |= {"minvalue", "maxvalue"}
            self.rows |= reads([clause], Flow.FILTER, scope)
            if isinstance(key := clause.args.get("bucket_field"), exp.Identifier):
                column = scope.resolve((self.binder.name(key),), self.binder.where(key))
                self.rows |= all_of([column], Flow.FILTER)

    def _relation(self, node: exp.Expr, beside: Scope) -> tuple[Parts, Relation]:
        binder = self.binder
        alias, names = alias_of(node, binder)
        if isinstance(node, exp.Table) and (functions := node.args.get("rows_from")):
            parts = [self._relation(function, beside)[1] for function in functions]
            columns = [c if c.name else c.named(alias) for part in parts for c in part.columns]
            return (), Relation(tuple(columns), all_of(columns, Flow.JOIN))
        inside = node.this if isinstance(node, exp.Table | exp.Lateral | exp.TableFromRows) else node
        if isinstance(inside, exp.Subquery | exp.Values | exp.Select):
            lateral = isinstance(node, exp.Lateral) or binder.rules.among("duckdb")
            outer = beside if lateral else beside.parent or beside
            relation = binder.query(inside.this if isinstance(inside, exp.Subquery) else inside, outer)
            inner_alias, inner_names = alias_of(inside, binder)
            return (inner_alias,), relation if inside is node else renamed(relation, inner_names)
        called = inside.expression if isinstance(inside, exp.Dot) else inside
        if isinstance(called, _NAMES) and not isinstance(node, exp.Lateral):
            return self._named(node, beside)
        inner_alias, inner_names = alias_of(inside, binder)
        alias = alias or inner_alias
        relation = renamed(function_table(inside, alias, names or inner_names, beside), inner_names)
        if node.args.get("ordinality") and len(names) < 2:
            counter = Value("ordinality", all_of(relation.columns, Flow.TRANSFORMATION))
            relation = replace(relation, columns=(*relation.columns, counter))
        return (alias or function_name(inside),), relation

    def _named(self, node: exp.Expr, beside: Scope) -> tuple[Parts, Relation]:
        binder = self.binder
        node.meta[BOUND] = True
        if files := file_named(node, binder):
            return (node.this.name,), relation_of(Bound(files))
        if binder.rules.among("snowflake") and isinstance(node.this, exp.Parameter) and node.this.this.is_int:
            return (), earlier_result(int(node.this.name), beside)
        parts, at = table_name(node, binder)
        if cte := beside.cte(parts):
            return parts, Relation(cte.columns, cte.rows)
        if parts[-1].casefold() == "dual" and binder.rules.among("oracle", "mysql", "snowflake", "exasol"):
            return parts, Relation((Value("dummy"),))
        if len(parts) > 1 and binder.rules.among("redshift", "bigquery") and beside.table(parts[:1]):
            # `FROM orders o, o.items i` walks a nested array.
            array = beside.resolve(parts, at)
            refs, fields = through(Flow.TRANSFORMATION, array.refs), beside.members(array)
            alias = alias_of(node, binder)[0]
            columns = [Value(alias or parts[-1], refs, fields=fields)]
            if binder.rules.among("bigquery"):
                self.scope.implied = fields or [Value(None, refs)]
                columns += [] if alias or fields else self.scope.implied
            return parts[-1:], Relation(tuple(columns), through(Flow.JOIN, refs))
        if group := wildcard_tables(parts, binder):
            return parts, group
        bound = binder.table(parts, Role.INPUT, at)
        full = tuple(bound.place.name.split("."))
        if binder.rules.among("oracle") and "@" in bound.place.name[1:]:
            # Columns are qualified without the database link.
            return tuple(bound.place.name.partition("@")[0].split(".")), relation_of(bound)
        return full if len(full) > len(parts) else parts, relation_of(bound)

    def _join(self, join: exp.Join) -> None:
        scope, args = self.scope, join.args
        if join.kind == "ARRAY":
            self._array_join(join)
            return
        if not any(args.get(key) for key in ("on", "using", "method", "kind", "side")):
            self.add(join.this)
            return
        before, left = scope.columns[: self._group], scope.columns[self._group :]
        right = self._item(join.this)
        scope.columns = [*before, *left, *right]
        self.rows |= condition_reads([args.get("on"), args.get("match_condition")], Flow.JOIN, scope)
        if shared := self._shared(join, left, right):
            if not all(matching(name, left) or Relation(tuple(left)).has_gap for name, _ in shared):
                before, left = [], [*before, *left]
            merged = [self._merge(name, at, left, right, join.side) for name, at in shared]
            names = [name for name, _ in shared]
            if join.kind not in ("SEMI", "ANTI"):
                scope.columns = [*before, *merged, *without(names, left), *without(names, right)]
        if join.kind in ("SEMI", "ANTI"):
            scope.columns = [*before, *(right if join.side == "RIGHT" else left)]
        self._pivots(join)

    def _shared(
        self, join: exp.Join, left: Sequence[Value], right: Sequence[Value]
    ) -> list[tuple[str, Offsets | None]]:
        if join.method != "NATURAL":
            keys = [key.this if isinstance(key, exp.Column) else key for key in join.args.get("using") or ()]
            return [(self.binder.name(key), self.binder.where(key)) for key in keys]
        self.scope.note_star([*left, *right])
        if any(column.name is None for column in (*left, *right)):
            self.binder.fault("A NATURAL JOIN needs the columns of both sides. Import their definitions.")
        return [(c.name, None) for c in left if c.name is not None and matching(c.name, right)]

    def _merge(
        self, name: str, at: Offsets | None, left: Sequence[Value], right: Sequence[Value], side: str
    ) -> Value:
        sides = [
            self.scope.column_of(Relation(tuple(columns)), name, at, "One side of the join")
            for columns in (left, right)
        ]
        self.binder.note_named(sides, at)
        first, second = (value.seen_at(at) for value in sides)
        self.rows |= using(name, at, all_of((first, second), Flow.JOIN), self.binder)
        if side == "FULL":
            return Value(first.name, all_of((first, second), Flow.IDENTITY), first.data_type)
        return second if side == "RIGHT" else first

    def _array_join(self, join: exp.Join) -> None:
        scope = self.scope
        for item in (join.this, *join.expressions):
            array = value_of(item, scope)
            element = Value(item.alias_or_name, through(Flow.TRANSFORMATION, array.refs))
            scope.columns = [*without([item.alias_or_name], scope.columns), element]
            self.rows |= through(Flow.JOIN, array.refs)


def _position(node: exp.Expr) -> int:
    return min((part.meta_get("start") or 0 for part in node.find_all(exp.Identifier)), default=0)


def _is_joined(node: exp.Expr) -> bool:
    """Whether parentheses hold a join that starts with a subquery."""
    while isinstance(node, exp.Subquery) and not (node.args.get("joins") or node.alias):
        node = node.this
    return isinstance(node, exp.Table | exp.Subquery)
