comments, layout, case, parentheses and the order of conditions:
  base: {m: "select a, b + 1 as n from t where a > 1 and b = id"}
  head: {m: "-- why\nSELECT (T.A), (b+1) n\nFROM t WHERE (id = b) AND a > 1;"}
  verdict: SAFE
  changes: []
a subquery becomes a CTE, and an expression moves into it:
  base: {m: "select x.a + 1 as n from (select * from t) x"}
  head: {m: "with first as (select a + 1 as n from t), unused as (select 1) select * from first"}
  verdict: SAFE
  changes: []
USING is written as ON, and keys by name:
  base: {m: "select a, sum(c) as n from t inner join u using (id) group by 1"}
  head: {m: "select x.a, sum(y.c) as n from t x join u y on y.id = x.id group by a"}
  verdict: SAFE
  changes: []
a star is written out:
  base: {m: "select * from u", r: "select distinct * from m"}
  head: {m: "select id, c from u"}
  verdict: SAFE
  changes: []
a CTE moves into a model of its own:
  base: {m: "with big as (select id, a from t where a > 9) select id from big", r: "select * from m"}
  head: {big: "select id, a from t where a > 9", m: "select id from big"}
  verdict: SAFE
  changes: [big ADD]
a model is renamed, and its reader mended:
  base: {m: "select id, a * 2 as n from t", r: "select sum(n) as n from m"}
  head: {m: null, m2: "select id, a * 2 as n from t", r: "select sum(n) as n from m2"}
  verdict: SAFE
  changes: [m RENAME]
a column is renamed, and its reader mended:
  base: {m: "select id, a * 2 as n from t", r: "select id, n + 1 as k from m where n > 0", z: "select * from r"}
  head: {m: "select id, a * 2 as twice from t", r: "select id, twice + 1 as k from m where twice > 0"}
  verdict: SAFE
  changes: [m.n RENAME]
  outcomes: {m: SCHEMA n twice}
a file moves:
  base: {a/v: "CREATE VIEW v AS SELECT a FROM t; GRANT SELECT ON v TO x; FROB THE KNOB"}
  head: {a/v: null, b/v: "CREATE VIEW v AS SELECT a FROM t; GRANT SELECT ON v TO x; FROB THE KNOB"}
  verdict: SAFE
  changes: []
a view becomes a table, with an index, a comment and a grant:
  base: {v: "CREATE VIEW v AS SELECT a FROM t", r: "select * from v"}
  head: {v: "DROP TABLE IF EXISTS v; CREATE TABLE v AS SELECT a FROM t; CREATE INDEX i ON v (a); COMMENT ON TABLE v IS 'x'; GRANT SELECT ON v TO x"}
  verdict: SAFE
the order of a whole table:
  base: {m: "select a from t"}
  head: {m: "select a from t order by a"}
  verdict: SAFE
the sources get declared:
  undeclared: true
  base: {m: "select a from t where b > 0"}
  head: {tables: "create table t (a int, b int)"}
  verdict: SAFE
an input's rows change, and only an unused CTE reads it:
  base: {m: "select * from u", r: "with x as (select * from m) select a from t"}
  head: {m: "select * from u where c > 0"}
  verdict: CHANGES
  outcomes: {m: ROWS}
what was broken before stays out of it:
  base: {m: "select id, a from t", r: "select id, nothing from m"}
  head: {m: "select id, a, b from t", new: "select 1 as one"}
  verdict: CHANGES
  outcomes: {m: SCHEMA b, r: VALUES nothing}
