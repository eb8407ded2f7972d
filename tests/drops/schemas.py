"""Seeded PostgreSQL schemas, whose views, keys, policies, rules, triggers and routines name random columns."""

import random
from dataclasses import dataclass, field

TABLES = ("crate", "shed", "picker", "round", "tally")
# Columns share their names across tables, and some are named like a table or a keyword.
COLUMNS = ("id", "kg", "grade", "shed", "value", "level", "lot", "first", "rate", "size")

# t and u are two tables. a, b and c are columns of t, x and y of u. n makes names unique.
VIEWS = (
    "SELECT {a} FROM {t} WHERE {b} > 0",
    "WITH q AS (SELECT {a}, {b}, {c} FROM {t}) SELECT {a} FROM q",
    "WITH q AS (SELECT {x} FROM {u}) SELECT {a} FROM {t}",
    "SELECT {a} FROM (SELECT {a}, sum({b}) FILTER (WHERE {c} > 0) AS s FROM {t} GROUP BY 1) q",
    "SELECT {a} FROM (SELECT * FROM {t}) q",
    "SELECT t.{a} FROM {t} t WHERE EXISTS (SELECT u.{y} FROM {u} u WHERE u.{x} = t.{b})",
    "SELECT t.{a} FROM {t} t WHERE NOT EXISTS (SELECT * FROM {u})",
    "SELECT count(*) AS n FROM {t} JOIN {u} USING ({a})",
    "SELECT t.{a} FROM {t} t, LATERAL (SELECT t.{b} + {x} AS z FROM {u}) q",
    "SELECT p FROM (SELECT {a} AS p, {b} AS r FROM {t} UNION ALL SELECT {x}, {y} FROM {u}) q",
    "SELECT {a} FROM {t} WINDOW w AS (PARTITION BY {b} ORDER BY {c})",
    "SELECT DISTINCT ON ({a}) {b} FROM {t} ORDER BY {a}, {c}",
    "SELECT (t).{a} AS p FROM {t} t",
    "SELECT {a} FROM {t} TABLESAMPLE SYSTEM (50) ORDER BY {b} FETCH FIRST 3 ROWS WITH TIES",
    "SELECT g FROM {t}, generate_series({a}, {b}) g",
    "SELECT {a} FROM {t} GROUP BY ROLLUP ({a}, {b}) HAVING max({c}) > 0",
    "SELECT ARRAY(SELECT {x} FROM {u} ORDER BY {y}) AS listed",
    "WITH RECURSIVE r (p, s) AS (SELECT {a}, {b} FROM {t} UNION ALL SELECT p + 1, s FROM r WHERE p < 3) "
    "SELECT p FROM r",
)
DEFINITIONS = (
    "CREATE UNIQUE INDEX ON {t} ({a}); ALTER TABLE {u} ADD FOREIGN KEY ({x}) REFERENCES {t} ({a})",
    "ALTER TABLE {t} ADD UNIQUE ({a}, {b});"
    "CREATE TABLE k{n} (p int, r int, FOREIGN KEY (p, r) REFERENCES {t} ({a}, {b}))",
    "CREATE TABLE k{n} (p int REFERENCES {t})",
    "CREATE POLICY p{n} ON {t} USING ({a} > 0) WITH CHECK ({b} > 0)",
    "CREATE POLICY p{n} ON {t} FOR SELECT USING ({a} IN (SELECT u.{x} FROM {u} u WHERE u.{y} = {t}.{b}))",
    "CREATE TABLE log{n} (p int);"
    "CREATE RULE r{n} AS ON DELETE TO {t} WHERE old.{a} > 0 DO ALSO INSERT INTO log{n} VALUES (old.{b})",
    "CREATE TABLE log{n} (p int);"
    "CREATE RULE r{n} AS ON DELETE TO log{n} DO INSTEAD UPDATE {t} SET {a} = 1 WHERE {b} = old.p",
    "CREATE TRIGGER g{n} BEFORE UPDATE OF {a} ON {t} FOR EACH ROW WHEN (new.{b} > 0) EXECUTE FUNCTION keep()",
    "CREATE FUNCTION h{n}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.{a} := new.{b}; RETURN new; END $$;"
    "CREATE TRIGGER g{n} BEFORE UPDATE ON {t} FOR EACH ROW EXECUTE FUNCTION h{n}()",
    "CREATE FUNCTION h{n}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE DEBUG '%', old.{a}; RETURN new; END $$;"
    "CREATE TRIGGER g{n} BEFORE UPDATE ON {t} FOR EACH ROW EXECUTE FUNCTION h{n}()",
    "CREATE TABLE k{n} (p int, r int, s int GENERATED ALWAYS AS (p * 2) STORED)",
    "CREATE TABLE k{n} (p int, r int) PARTITION BY RANGE (p)",
    "CREATE TABLE k{n} (p int, r int); CREATE TABLE child{n} (s int) INHERITS (k{n})",
    # PostgreSQL drops these along with their columns, which so stay safe.
    "CREATE INDEX ON {t} ({a}) WHERE {b} > 0",
    "ALTER TABLE {t} ADD CHECK ({a} > 0), ALTER {b} SET DEFAULT 1",
    "COMMENT ON COLUMN {t}.{a} IS 'like {u}.{x}'; GRANT SELECT ({b}) ON {t} TO PUBLIC",
)
SQL_FUNCTIONS = (
    "RETURNS int LANGUAGE sql AS 'SELECT max({a}) FROM {t} WHERE {b} > 0'",
    "RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT max({a}) FROM (SELECT {a}, {b} FROM {t}) q; END",
    "RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT max({a}) FROM (SELECT * FROM {t}) q; END",
    "RETURNS int LANGUAGE sql RETURN (SELECT min({a}) FROM {t})",
    "RETURNS TABLE (p int, r int) LANGUAGE sql AS $$ SELECT {a}, {b} FROM {t} $$",
    "RETURNS void LANGUAGE sql AS $$ UPDATE {t} SET {a} = 1 WHERE false $$",
)
# Each is (declarations, statements) of a PL/pgSQL function.
BODIES = (
    ("", "INSERT INTO {u} ({x}, {y}) SELECT {a}, 1 FROM {t} WHERE false"),
    ("", "UPDATE {u} u SET {x} = t.{a} FROM {t} t WHERE t.{b} = u.{y} AND false"),
    ("", "DELETE FROM {t} WHERE {a} < 0"),
    ("", "PERFORM {a} FROM {t} ORDER BY {b}"),
    ("v int;", "SELECT {a} INTO v FROM {t}"),
    ("v {t}.{a}%TYPE;", "v := 1"),
    ("v int := (SELECT max({a}) FROM {t});", "NULL"),
    ("r record;", "FOR r IN SELECT * FROM {t} LOOP RAISE DEBUG '%', r.{a}; END LOOP"),
    ("r {t}%ROWTYPE;", "SELECT * INTO r FROM {t}; IF r.{a} > 0 THEN NULL; END IF"),
    ("r {t}%ROWTYPE;", "r.{a} := 1"),
    ("c CURSOR FOR SELECT {a}, {b} FROM {t}; p int; r int;", "OPEN c; FETCH c INTO p, r; CLOSE c"),
    ("c CURSOR FOR SELECT * FROM {t}; p int; r int;", "OPEN c; FETCH c INTO p, r; CLOSE c"),
    ("", "ASSERT (SELECT count({a}) FROM {t}) >= 0"),
    ("", "IF EXISTS (SELECT {a} FROM {t}) THEN NULL; END IF"),
    ("", "LOOP EXIT WHEN (SELECT min({a}) FROM {t}) > 0; END LOOP"),
    ("", "CASE (SELECT min({a}) FROM {t}) WHEN (SELECT min({x}) FROM {u}) THEN NULL; ELSE NULL; END CASE"),
    ("", "FOR i IN 1 .. (SELECT max({a}) FROM {t}) LOOP NULL; END LOOP"),
    ("", "CREATE TEMP TABLE stage{n} AS SELECT {a}, {b} FROM {t}; DROP TABLE stage{n}"),
    ("", "EXECUTE 'SELECT {a} FROM {t}'"),
    ("v int;", "UPDATE {t} SET {a} = 1 WHERE false RETURNING {b} INTO v"),
    ("", "MERGE INTO {u} u USING {t} t ON u.{x} = -t.{a} WHEN MATCHED THEN UPDATE SET {y} = t.{b}"),
    ("", "ANALYZE {t} ({a})"),
)


@dataclass
class Schema:
    sql: str
    routines: list[str] = field(default_factory=list)
    """The functions without parameters, all of which run without an error."""


def schema(seed, objects=9):
    """Five tables of one row each, and this many objects that use them."""
    chance = random.Random(seed)
    columns = ", ".join(f"{name} int" for name in COLUMNS)
    statements = [f"CREATE TABLE {table} ({columns}, PRIMARY KEY (id))" for table in TABLES]
    statements += (f"INSERT INTO {table} VALUES ({', '.join('1' * len(COLUMNS))})" for table in TABLES)
    statements.append("CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END'")
    routines = []
    templates = [
        *(f"CREATE {chance.choice(['', '', 'MATERIALIZED '])}VIEW v{{n}} AS {query}" for query in VIEWS),
        *DEFINITIONS,
        *(f"CREATE FUNCTION f{{n}}() {rest}" for rest in SQL_FUNCTIONS),
        *(
            f"CREATE FUNCTION f{{n}}() RETURNS void LANGUAGE plpgsql AS $$ DECLARE {declared} BEGIN {body}; END $$"
            for declared, body in BODIES
        ),
    ]
    # Seeds that follow each other go through all the templates in turn.
    turn = random.Random(seed * objects // len(templates)).sample(templates, len(templates))
    chosen = [turn[(seed * objects + n) % len(turn)] for n in range(objects)]
    has_rules = any("CREATE RULE" in template for template in chosen)
    for n, template in enumerate(chosen):
        # PostgreSQL refuses MERGE on a table with rules.
        if not (has_rules and "MERGE" in template):
            names = (*chance.sample(TABLES, 2), *chance.sample(COLUMNS, 3), *chance.sample(COLUMNS, 2))
            statements.append(template.format(n=n, **dict(zip("tuabcxy", names, strict=True))))
            routines += [f"f{n}"] if template.startswith("CREATE FUNCTION f") else []
    return Schema(";\n".join(statements) + ";\n", routines)
