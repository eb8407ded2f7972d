a dump names the default schema, and a migration does not:
  undeclared: true
  base: {schema: "create table public.t (id int, a int)", m: "select a from public.t", z: "select id from t"}
  head: {V2__drop: "alter table t drop column a"}
  verdict: BREAKS
  outcomes: {public.t: SCHEMA a, m: BREAKS a}
a migration names the schema of a table that is defined elsewhere:
  undeclared: true
  base: {m: "select a from t", z: "select id from t"}
  head: {V2__drop: "alter table shop.t drop column a"}
  verdict: BREAKS
  outcomes: {shop.t: SCHEMA a, m: BREAKS a}
only the readers name the schema:
  undeclared: true
  base: {m: "select a from shop.t", z: "select id from shop.t"}
  head: {V2__drop: "alter table t drop column a"}
  verdict: UNKNOWN
  outcomes: {t: SCHEMA a, m: UNKNOWN}
  says: "m.sql:: It may be touched by the change to t. shop.t may be another name for t. Write both in the same way."
a query's folder is its schema:
  base: {staging/m: "select id, a from t", r: "select a from staging.m"}
  head: {staging/m: "select id from t"}
  verdict: BREAKS
  outcomes: {staging.m: SCHEMA a, r: BREAKS a}
a query is read under a schema that no file gives:
  base: {m: "select id, a from t", r: "select a from warehouse.main.m"}
  head: {m: "select id from t"}
  verdict: UNKNOWN
  outcomes: {m: SCHEMA a, r: UNKNOWN}
a mart has the name of its source:
  base: {staged: "select id, a from raw.orders", audit: "select a from raw.orders", orders: "select id, a from staged"}
  head: {orders: "select id from staged"}
  verdict: SAFE
  outcomes: {orders: SCHEMA a}
two schemas have a table of one name:
  base: {a: "create view a.v as select id, a from t", b: "create view b.v as select id, a from t", r: "select a from b.v"}
  head: {a: "create view a.v as select id from t where b > 0"}
  verdict: CHANGES
  outcomes: {a.v: ROWS a}
a report has the name of the table that it reads:
  base: {t: "select a from t", r: "select b from t"}
  head: {t: "select a from t where b > 0"}
  verdict: CHANGES
  outcomes: {t.sql: ROWS}
a migration drops a column that is not there:
  head: {V2__drop: "alter table t drop column aa"}
  verdict: UNKNOWN
  outcomes: {t: UNKNOWN}
a later migration makes the table only if it is missing:
  undeclared: true
  base:
    V1__make: "create table t (id int); alter table t add column a int"
    V2__again: "create table if not exists t (id int)"
    m: "select a from t"
  head: {V3__drop: "alter table t drop column a"}
  verdict: BREAKS
  outcomes: {t: SCHEMA a, m: BREAKS a}
one of two columns that differ only in case is dropped:
  base: {m: 'select a as kg, b as "KG" from t', r: "select kg + 1 as n from m"}
  head: {m: 'select b as "KG" from t'}
  verdict: BREAKS
  outcomes: {m: SCHEMA kg, r: BREAKS kg}
one of them is read in place of the other:
  base: {m: 'select a as kg, b as "KG" from t', r: "select kg + 1 as n from m"}
  head: {r: 'select "KG" + 1 as n from m'}
  verdict: CHANGES
  outcomes: {r: VALUES n}
only the readers name the default schema:
  base: {m: "select a from public.t", z: "select id from public.t"}
  head: {V2__drop: "alter table public.t drop column a"}
  verdict: BREAKS
  outcomes: {t: SCHEMA a, m: BREAKS a}
