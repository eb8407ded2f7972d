"""PostgreSQL records every column that a view names. The queries here use all that they name."""

import random

import asyncpg

from tests.analysis.scoring import answer, catalog_of

SCHEMA = {f"t{n}": dict.fromkeys(["k", *(f"c{n}{m}" for m in range(7))], "int") for n in range(6)}
DEPENDS = """
    SELECT DISTINCT d.refobjid::regclass::text || '.' || a.attname
    FROM pg_depend d
    JOIN pg_rewrite r ON r.oid = d.objid AND d.classid = 'pg_rewrite'::regclass
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid)
    WHERE r.ev_class = $1::text::regclass AND d.refobjid <> r.ev_class
"""


class Queries:
    def __init__(self, seed):
        self.pick = random.Random(seed).choice
        self.aliases = (f"a{n}" for n in range(10_000))

    def query(self, depth, outer=()):
        """A query with the outputs x and y."""
        pick = self.pick
        if depth and pick([0, 0, 0, 1]):
            operator = pick(["UNION", "UNION ALL", "EXCEPT", "INTERSECT"])
            return f"({self.query(depth - 1, outer)}) {operator} ({self.query(depth - 1, outer)})"
        first, second = pick([("t0", "t1"), ("t2", "t3"), ("t4", "t5"), ("t1", "t4")])
        a, b, c = (next(self.aliases) for _ in range(3))
        columns = [f"{a}.k", *list(SCHEMA[first])[1:], *(f"{b}.{name}" for name in SCHEMA[second]), *outer]
        link = pick(["USING (k)", f"ON {a}.{pick(list(SCHEMA[first]))} = {b}.k"])
        source = f"{first} {a} {pick(['', 'LEFT', 'RIGHT', 'FULL'])} JOIN {second} {b} {link}"
        head, x = "", self.value(columns, depth)
        if form := depth and pick([0, "cte", "derived", "lateral"]):
            inner = self.query(depth - 1, (f"{a}.k",) if form == "lateral" else ())
            head = f"WITH {c} (p, q) AS ({inner}) " if form == "cte" else ""
            source += f", {c}" if head else f", {'LATERAL' if form == 'lateral' else ''} ({inner}) {c} (p, q)"
            x += f" + {c}.p + q"
        if pick([0, 0, 1]):
            y, rest = f"sum({pick(columns[:8])}) FILTER (WHERE {pick(columns[:8])} > 0)", "GROUP BY 1"
        else:
            window = f"sum({pick(columns)}) OVER (PARTITION BY {pick(columns)} ORDER BY {pick(columns)})"
            y, rest = pick([window, pick(columns)]), pick(["", "ORDER BY x", f"ORDER BY {pick(columns)} + 1"])
        return f"{head}SELECT {x} AS x, {y} AS y FROM {source} WHERE {self.test(columns, depth)} {rest}"

    def value(self, columns, depth):
        a, b, c = (self.pick(columns) for _ in range(3))
        forms = [a, f"coalesce({a}, {b})", f"CASE WHEN {a} > 0 THEN {b} ELSE {c} END", f"{a}::bigint * {b}"]
        if depth:
            forms.append(f"(SELECT max(x + y) FROM ({self.query(depth - 1, columns[:1])}) s)")
        return self.pick(forms)

    def test(self, columns, depth):
        a, b = self.pick(columns), self.pick(columns)
        forms = [f"{a} BETWEEN 1 AND {b}", f"EXISTS (SELECT 1 FROM t5 e WHERE e.c56 = {a})"]
        if depth:
            forms.append(f"({a}, {b}) IN ({self.query(depth - 1, columns[:1])})")
        return self.pick(forms)


async def test_a_query_reads_the_columns_that_postgresql_records(database_url):
    catalog = catalog_of(SCHEMA)
    connection = await asyncpg.connect(database_url)
    try:
        for table, columns in SCHEMA.items():
            await connection.execute(f"CREATE TABLE {table} ({', '.join(f'{c} int' for c in columns)})")
        for seed in range(200):
            sql = Queries(seed).query(seed % 3)
            await connection.execute(f"CREATE VIEW v{seed} AS {sql}")
            recorded = {row[0] for row in await connection.fetch(DEPENDS, f"v{seed}")}
            assert answer(sql, "postgres", catalog)[1] == recorded, sql
    finally:
        await connection.close()
