"""Seeded projects: small tables with NULLs and duplicates, and a query that nests constructs over them."""

from dataclasses import dataclass, replace
from random import Random

from tests.provenance.constructs import CONSTRUCTS, filtered, inner_join, recursion, union_all
from tests.provenance.relations import Fidelity, Relation

DEFINITION = "k integer, g text, v integer, m numeric(10, 2)"


@dataclass(frozen=True)
class Model:
    name: str
    kind: str
    """`view`, `stored`, or `unstored` for a table whose rows Headwater does not get."""
    sql: str


class Project:
    """One seed's root tables, and its models in the order to build them. The last model is the result."""

    def __init__(self, seed, attempt=0):
        self.random = Random(f"{seed}.{attempt}")
        self.schema = f"q{seed}"
        self.roots, self.models, self.constructs = {}, [], set()
        self._names = 0
        self._ctes = []
        # Each construct comes first in turn, so that a short run of seeds has them all.
        self.result = self._query(self.random.choice((1, 2, 2, 3)), CONSTRUCTS[seed % len(CONSTRUCTS)])
        self.models.append(Model(f"{self.schema}.result", "stored", self.result.sql))

    @property
    def script(self):
        roots = (f"CREATE TABLE {name} ({DEFINITION});" for name in self.roots)
        models = (
            f"CREATE {'VIEW' if model.kind == 'view' else 'TABLE'} {model.name} AS {model.sql};"
            for model in self.models
        )
        return "\n".join([*roots, *models])

    def pick(self, *choices):
        return self.random.choice(choices)

    def condition(self, alias):
        return self.pick(
            "{0}.v > 1", "{0}.v <> 3", "{0}.g <> 'a'", "{0}.k IS NOT NULL", "({0}.k < 3 OR {0}.g IS NULL)",
            "{0}.v / 2 <> 1", "coalesce({0}.g, 'b') IN ('a', 'b')",
        ).format(alias)  # fmt: skip

    def match(self):
        return self.pick(
            "a.k = b.k",
            "a.k = b.k",
            "a.g = b.g",
            "a.k = b.k AND a.v <= b.v",
            "a.k = b.v",
            "a.k = b.k AND b.v > 2",
        )

    def order(self, source, alias="a"):
        """An order in which only equal rows tie."""
        columns = [*self.random.sample(["k", "g", "v"], 3), *([] if source.unique else ["m"])]
        return ", ".join(f"{alias}.{name}{self.pick('', '', ' DESC', ' NULLS FIRST')}" for name in columns)

    def source(self, depth, *, monotonic=False):
        """Something to put after FROM: a root table, or a query in one of the forms that it can take."""
        if depth == 0 or self.random.random() < 0.25:
            return self._root()
        construct = self.pick(*((filtered, inner_join, union_all) if monotonic else CONSTRUCTS))
        query = self._query(1 if monotonic else depth, construct)
        form = self.pick("subquery", "subquery", "cte", "cte", "view", "stored", "stored", "unstored")
        self.constructs.add(form)
        if form == "subquery":
            return replace(query, sql=f"({query.sql})")
        if form == "cte":
            return replace(query, sql=self.cte(query.sql))
        self.models.append(Model(f"{self.schema}.{self.name(form)}", form, query.sql))
        return replace(query, sql=self.models[-1].name)

    def cte(self, sql, name=None):
        name = name or self.name("cte")
        self._ctes[-1].append((name, sql))
        return name

    def name(self, prefix):
        self._names += 1
        return f"{prefix}{self._names}"

    def _query(self, depth, construct):
        self.constructs.add(construct.__name__)
        self._ctes.append([])
        query = construct(self, depth - 1)
        if ctes := ", ".join(f"{name} AS ({sql})" for name, sql in self._ctes.pop()):
            return replace(query, sql=f"WITH {'RECURSIVE ' * (construct is recursion)}{ctes} {query.sql}")
        return query

    def _root(self):
        unique, count = self.random.random() < 0.5, self.random.randint(5, 8)
        values = self.random.sample(range(1, 9), count)
        rows = [
            (
                self.pick(1, 1, 2, 2, 3, 4, None),
                self.pick("a", "a", "b", "b", "c", None),
                value if unique else self.pick(1, 2, 2, 3, 4, 5, None),
                self.pick(10, 10, 20, 20, 32.5, 47.25, None),
            )
            for value in values
        ]
        if not unique:
            rows += self.random.sample(rows, 2)
        name = f"{self.schema}.{self.name('t')}"
        self.roots[name] = rows
        return Relation(name, Fidelity.EXACT, monotonic=True, additive=True, unique=unique)
