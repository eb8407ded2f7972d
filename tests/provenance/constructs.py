"""The SQL constructs that generated queries nest. Each takes the project, and how deep its sources may go.

Every relation has the same four columns, so any construct can read any other. Each use has a table of its
own, except in a monotonic self-join: otherwise the rows reported for one use could disturb the other.
"""

from dataclasses import replace

from tests.provenance.relations import Fidelity, Relation, looked_up, matched, merged

_ALL = "a.k, a.g, a.v, a.m"
_BOTH = "coalesce(a.m, 0) + coalesce(b.m, 0)"


def _pair(sql, a, b, fidelity, *, monotonic=False, additive=True, unique=False):
    return Relation(
        sql,
        fidelity,
        monotonic and a.monotonic and b.monotonic,
        additive and a.additive and b.additive,
        unique,
    )


def filtered(p, depth):
    a = p.source(depth)
    columns = p.pick("*", "a.*", _ALL, "a.k, upper(a.g) AS g, a.v + 1 AS v, a.m * 2 AS m")
    return replace(a, sql=f"SELECT {columns} FROM {a.sql} a WHERE {p.condition('a')}")


def inner_join(p, depth):
    a, b = p.source(depth), p.source(depth)
    joined = p.pick(
        f"JOIN {b.sql} b ON {p.match()}",
        f"JOIN {b.sql} b USING (k)",
        f", {b.sql} b WHERE {p.match()}",
        f"CROSS JOIN {b.sql} b WHERE a.v > b.v + 1",
    )
    sql = f"SELECT a.k, b.g, a.v, {p.pick('a.m', 'b.m', _BOTH)} AS m FROM {a.sql} a {joined}"
    return _pair(sql, a, b, matched(a, b), monotonic=True)


def self_join(p, depth):
    a = p.source(depth, monotonic=True)
    name = p.cte(f"SELECT * FROM {a.sql} s") if a.sql.startswith("(") else a.sql
    sql = f"SELECT a.k, b.g, b.v, {p.pick('a.m', _BOTH)} AS m FROM {name} a JOIN {name} b ON {p.match()}"
    return _pair(sql, a, a, matched(a), monotonic=True)


def outer_join(p, depth):
    a, b = p.source(depth), p.source(depth)
    joined = p.pick(f"{a.sql} a LEFT JOIN {b.sql} b", f"{b.sql} b RIGHT JOIN {a.sql} a")
    where = p.pick("", "", "", " WHERE b.k IS NULL")
    sql = f"SELECT a.k, a.g, b.v, {p.pick('b.m', _BOTH)} AS m FROM {joined} ON {p.match()}{where}"
    steady = a.fidelity == Fidelity.EXACT and b.monotonic
    return _pair(sql, a, b, matched(a, b) if steady else min(matched(a, b), Fidelity.WITH_FALSE_ROWS))


def full_join(p, depth):
    a, b = p.source(depth), p.source(depth)
    key, on = p.pick(("k", "USING (k)"), ("coalesce(a.k, b.k) AS k", "ON a.k = b.k AND a.g = b.g"))
    sql = f"SELECT {key}, a.g, b.v, {_BOTH} AS m FROM {a.sql} a FULL JOIN {b.sql} b {on}"
    return _pair(sql, a, b, min(matched(a, b), Fidelity.WITH_FALSE_ROWS))


def _grouped(p, a, keys, grouping, at_best=Fidelity.EXACT, total="sum(a.m)"):
    count = p.pick("count(*)", "count(a.v)", "count(DISTINCT a.v)", "max(a.v)", "sum(a.v)")
    sql = f"SELECT {keys}, {count} AS v, {total} AS m FROM {a.sql} a {grouping}"
    return Relation(sql, merged(a, at_best), False, a.additive, unique="ROLLUP" not in grouping)


def group_by(p, depth):
    keys, grouping = p.pick(
        ("a.k, a.g", "a.k, a.g"),
        ("a.k, min(a.g) AS g", "a.k"),
        ("a.k % 2 AS k, max(a.g) AS g", "1"),
        ("min(a.k) AS k, a.g", "a.g"),
    )
    return _grouped(p, p.source(depth), keys, f"GROUP BY {grouping}")


def having(p, depth):
    test = p.pick("count(*) > 1", "max(a.v) > 2", "min(a.g) = 'a'")
    return _grouped(p, p.source(depth), "a.k, max(a.g) AS g", f"GROUP BY a.k HAVING {test}")


def rollup(p, depth):
    return _grouped(p, p.source(depth), "a.k, a.g", "GROUP BY ROLLUP (a.k, a.g)", Fidelity.WITH_FALSE_ROWS)


def whole_aggregate(p, depth):
    keys, where = "max(a.k) AS k, min(a.g) AS g", f"WHERE {p.pick(p.condition('a'), 'a.v > 6')}"
    return _grouped(p, p.source(depth), keys, where, Fidelity.WITH_FALSE_ROWS)


def aggregate_filter(p, depth):
    total = f"sum(a.m) FILTER (WHERE {p.condition('a')})"
    return _grouped(p, p.source(depth), "a.k, min(a.g) AS g", "GROUP BY a.k", total=total)


def distinct(p, depth):
    a = p.source(depth)
    sql = f"SELECT DISTINCT {p.pick(_ALL, 'a.k, a.g, a.v % 2 AS v, a.m')} FROM {a.sql} a"
    return replace(a, sql=sql, additive=False, unique=False)


def union_all(p, depth):
    a, b = p.source(depth), p.source(depth)
    sql = f"SELECT {_ALL} FROM {a.sql} a UNION ALL SELECT * FROM {b.sql} b"
    return _pair(sql, a, b, min(a.fidelity, b.fidelity), monotonic=True)


def _set_operation(p, depth, operator):
    a, b = p.source(depth), p.source(depth)
    # Few values, so that the sides have rows in common.
    columns = "a.k, coalesce(a.g, 'a') AS g, a.k % 2 AS v, sign(a.m) AS m"
    return f"SELECT {columns} FROM {a.sql} a {operator} SELECT {columns} FROM {b.sql} a", a, b


def union(p, depth):
    sql, a, b = _set_operation(p, depth, "UNION")
    return _pair(sql, a, b, min(a.fidelity, b.fidelity), monotonic=True, additive=False)


def intersect(p, depth):
    sql, a, b = _set_operation(p, depth, "INTERSECT")
    return _pair(sql, a, b, matched(a, b), monotonic=True, additive=False)


def difference(p, depth):
    sql, a, b = _set_operation(p, depth, "EXCEPT")
    return _pair(sql, a, b, a.fidelity, additive=False)


def _kept_by(a, b, test, fidelity, *, monotonic=False):
    sql = f"SELECT {_ALL} FROM {a.sql} a WHERE {test}"
    return _pair(sql, a, b, fidelity, monotonic=monotonic, unique=a.unique)


def _semi_join(a, b, test):
    exact = a.fidelity == Fidelity.EXACT and b.fidelity > Fidelity.LOST
    return _kept_by(a, b, test, Fidelity.EXACT if exact else matched(a, b), monotonic=True)


def _where(p):
    """A subquery's condition, correlated or not."""
    return p.pick(p.match(), p.condition("b"))


def exists(p, depth):
    a, b = p.source(depth), p.source(depth)
    test = f"EXISTS (SELECT {p.pick('1', '*')} FROM {b.sql} b WHERE {_where(p)})"
    return _semi_join(a, b, test + p.pick("", "", " OR a.v = 1", " AND a.v > 1"))


def in_subquery(p, depth):
    a, b = p.source(depth), p.source(depth)
    left, right = p.pick(("a.v IN", "b.v"), ("a.k IN", "b.k"), ("(a.k, a.g) IN", "b.k, b.g"))
    return _semi_join(a, b, f"{left} (SELECT {right} FROM {b.sql} b WHERE {_where(p)})")


def any_subquery(p, depth):
    a, b = p.source(depth), p.source(depth)
    return _semi_join(a, b, f"a.v {p.pick('=', '>', '<=')} ANY (SELECT b.v FROM {b.sql} b WHERE {_where(p)})")


def anti_join(p, depth):
    a, b = p.source(depth), p.source(depth)
    test = p.pick(
        f"NOT EXISTS (SELECT 1 FROM {b.sql} b WHERE {p.match()})",
        f"a.v NOT IN (SELECT b.k FROM {b.sql} b WHERE b.k IS NOT NULL AND {_where(p)})",
        f"a.v >= ALL (SELECT b.k FROM {b.sql} b WHERE b.k IS NOT NULL AND {_where(p)})",
    )
    return _kept_by(a, b, test, a.fidelity)


def scalar_condition(p, depth):
    a, b = p.source(depth), p.source(depth)
    value = p.pick("avg(b.v)", "min(b.v)", "count(*)")
    return _kept_by(a, b, f"a.v >= (SELECT {value} FROM {b.sql} b WHERE {_where(p)})", looked_up(a, b))


def scalar_column(p, depth):
    a, b = p.source(depth), p.source(depth)
    total = f"(SELECT sum(b.m) FROM {b.sql} b WHERE {_where(p)})"
    value = p.pick(total, f"coalesce(a.m, 0) + coalesce({total}, 0)")
    return _pair(f"SELECT a.k, a.g, a.v, {value} AS m FROM {a.sql} a", a, b, looked_up(a, b), unique=a.unique)


def lateral_aggregate(p, depth):
    a, b = p.source(depth), p.source(depth)
    inner = f"SELECT count(*) AS v, sum(b.m) AS m FROM {b.sql} b WHERE {p.match()}"
    return _pair(f"SELECT a.k, a.g, l.v, l.m FROM {a.sql} a, LATERAL ({inner}) l", a, b, looked_up(a, b))


def lateral_top(p, depth):
    a, b = p.source(depth), p.source(depth)
    inner = (
        f"SELECT b.v, b.m FROM {b.sql} b WHERE {p.match()} ORDER BY {p.order(b, 'b')} LIMIT {p.pick(1, 2)}"
    )
    joined = p.pick(f"CROSS JOIN LATERAL ({inner}) l", f"LEFT JOIN LATERAL ({inner}) l ON true")
    sql = f"SELECT a.k, a.g, l.v, l.m FROM {a.sql} a {joined}"
    return _pair(sql, a, b, looked_up(a, b, Fidelity.WITH_FALSE_ROWS), additive=b.unique)


def _partition(p):
    return p.pick("", "PARTITION BY a.k ", "PARTITION BY a.g ")


def _windowed(a, value, at_best, *, additive=True):
    sql = f"SELECT a.k, a.g, a.v, {value} AS m FROM {a.sql} a"
    return Relation(sql, merged(a, at_best), False, a.additive and additive, a.unique)


def window_sum(p, depth):
    value = f"sum(a.m) OVER ({_partition(p)}{p.pick('', 'ORDER BY a.v', 'ORDER BY a.v DESC')})"
    return _windowed(p.source(depth), value, Fidelity.WITH_TRUE_ROWS)


def window_frame(p, depth):
    a = p.source(depth)
    by_rows = f"{p.order(a)} ROWS BETWEEN"
    frame = p.pick(
        f"{by_rows} 1 PRECEDING AND CURRENT ROW",
        f"{by_rows} 1 PRECEDING AND 1 FOLLOWING",
        f"{by_rows} 2 PRECEDING AND 1 PRECEDING",
        f"{by_rows} CURRENT ROW AND UNBOUNDED FOLLOWING",
        "a.v RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING",
    )
    value = f"sum(a.m) OVER ({_partition(p)}ORDER BY {frame})"
    return _windowed(a, value, Fidelity.WITH_FALSE_ROWS, additive=a.unique or "RANGE" in frame)


def lag(p, depth):
    a = p.source(depth)
    value = f"{p.pick('lag', 'lead')}(a.m) OVER ({_partition(p)}ORDER BY {p.order(a)})"
    return _windowed(a, value, Fidelity.WITH_FALSE_ROWS, additive=a.unique)


def rank(p, depth):
    a = p.source(depth)
    function, order = p.pick(("rank", "a.v DESC"), ("dense_rank", "a.v"), ("row_number", p.order(a)))
    sql = f"SELECT a.k, a.g, {function}() OVER ({_partition(p)}ORDER BY {order}) AS v, a.m FROM {a.sql} a"
    sql = p.pick(sql, f"SELECT * FROM ({sql}) ranked WHERE v <= 2")
    additive = a.additive and (a.unique or function != "row_number")
    return Relation(sql, merged(a, Fidelity.WITH_TRUE_ROWS), False, additive)


def limit(p, depth):
    a = p.source(depth)
    sql = f"SELECT {_ALL} FROM {a.sql} a ORDER BY {p.order(a)} LIMIT {p.pick(2, 3, 4)}"
    return Relation(sql, merged(a, Fidelity.WITH_TRUE_ROWS), False, a.additive and a.unique, a.unique)


def recursion(p, depth):
    a, b, walk = p.source(depth), p.source(min(depth, 1)), p.name("walk")
    start = (
        f"SELECT a.k, a.g, CAST(a.v AS integer) AS v, CAST(a.m AS numeric) AS m, 1 AS steps FROM {a.sql} a"
    )
    step = f"SELECT a.k, b.g, CAST(b.v AS integer), {_BOTH}, a.steps + 1 FROM {walk} a JOIN {b.sql} b ON b.k = a.v"
    p.cte(f"{start} WHERE {p.condition('a')} UNION ALL {step} WHERE a.steps < 3", walk)
    return _pair(f"SELECT k, g, v, m FROM {walk}", a, b, matched(a, b), monotonic=True)


CONSTRUCTS = (
    filtered, inner_join, self_join, outer_join, full_join, group_by, having, rollup, whole_aggregate,
    aggregate_filter, distinct, union_all, union, intersect, difference, exists, in_subquery, any_subquery,
    anti_join, scalar_condition, scalar_column, lateral_aggregate, lateral_top, window_sum, window_frame, lag,
    rank, limit, recursion,
)  # fmt: skip
