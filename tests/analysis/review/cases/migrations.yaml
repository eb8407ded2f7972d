a dropped column:
  base: {m: "select id,\n a from t", z: "select b from t", load: "insert into u select id, a from t"}
  head: {migrations/2_drop: "alter table t drop column a"}
  verdict: BREAKS
  changes: [t.a DROP]
  outcomes: {t: SCHEMA a, m: BREAKS a, u: BREAKS a}
a dropped column of a table that is defined elsewhere:
  undeclared: true
  base: {m: "select a from t", p: "select * from t", r: "select a from p", z: "select b from p"}
  head: {drop: "alter table t drop column a"}
  verdict: BREAKS
  changes: [t.a DROP]
  outcomes: {t: SCHEMA a, p: SCHEMA a, m: BREAKS a, r: BREAKS a}
a retyped column of a table that is defined elsewhere:
  undeclared: true
  base: {m: "select a from t", r: "select a + 1 as n from t", z: "select b from t"}
  head: {V2__retype: "alter table t alter column a type text"}
  verdict: BREAKS
  changes: [t.a RETYPE]
  outcomes: {t: VALUES a, m: VALUES a, r: BREAKS a}
a renamed column with its reader mended:
  base: {m: "select id, a from t", r: "select * from m"}
  head: {V2__rename: "alter table t rename column a to alpha", m: "select id, alpha as a from t"}
  verdict: SAFE
  changes: [t.a RENAME]
  outcomes: {t: SCHEMA a alpha}
a renamed column of a table that is defined elsewhere:
  undeclared: true
  base: {m: "select id, a from t", r: "select a from t"}
  head: {V2__rename: "alter table t rename column a to alpha", m: "select id, alpha as a from t"}
  verdict: BREAKS
  changes: [t.a RENAME]
  outcomes: {t: SCHEMA a alpha, r: BREAKS a}
a renamed table:
  base: {m: "select c from u", r: "select id\nfrom u", load: "insert into u select id, a from t"}
  head: {V2__rename: "alter table u rename to w", m: "select c from w", load: "insert into w select id, a from t"}
  verdict: BREAKS
  changes: [u RENAME]
  outcomes: {r: BREAKS u}
  says: "r.sql:2: u is now called w. Rename it here."
a dropped table:
  undeclared: true
  base: {m: "select c from u", r: "select * from m"}
  head: {V2__drop: "drop table if exists u"}
  verdict: BREAKS
  changes: [u DROP]
  outcomes: {m: BREAKS u, r: BLOCKED}
an old backfill read the dropped column:
  undeclared: true
  base:
    V1__make: "create table t (id int, a int, b int)"
    V2__fill: "update t set b = a"
    m: "select b from t"
  head: {V10__drop: "alter table t drop column a"}
  verdict: SAFE
  outcomes: {t: SCHEMA a}
a numbered script is no migration:
  undeclared: true
  base: {01_make: "create table t (id int, a int, b int)", 02_fill: "update t set b = a"}
  head: {03_drop: "alter table t drop column a"}
  verdict: BREAKS
  outcomes: {t: BREAKS a}
a new column with a backfill:
  base: {m: "select a from t"}
  head: {V2__add: "set lock_timeout = 5; begin; alter table t add column n int not null default 0; update t set n = a; commit"}
  verdict: SAFE
  changes: [t.n ADD]
  outcomes: {t: SCHEMA n}
a backfill of an old column:
  base: {m: "select a from t", z: "select b from t"}
  head: {V2__fill: "update t set a = 0 where a is null"}
  verdict: CHANGES
  outcomes: {t: VALUES a, m: VALUES a}
a backfill that names a missing column:
  head: {V2__fill: "update t set a = nothing"}
  verdict: BREAKS
  outcomes: {t: BREAKS nothing}
a column is dropped and added again:
  base: {m: "select a from t"}
  head: {V2__again: "alter table t drop column a; alter table t add column a int"}
  verdict: CHANGES
  outcomes: {t: VALUES a, m: VALUES a}
a table is dropped and made again:
  undeclared: true
  base: {V1__make: "create table u (id int)", m: "select id from u"}
  head: {V2__again: "drop table u; create table u (id int)"}
  verdict: CHANGES
  outcomes: {u: ROWS, m: ROWS}
a new default:
  base: {m: "select a from t", z: "select b from t"}
  head: {V2__default: "alter table t alter column a set default 7"}
  verdict: CHANGES
  outcomes: {t: VALUES a, m: VALUES a}
a new constraint:
  base: {m: "select a from t"}
  head: {V2__required: "alter table t alter column a set not null"}
  verdict: UNKNOWN
  outcomes: {t: UNKNOWN}
a required column without a default:
  head: {V2__required: "alter table t add column n int not null"}
  verdict: UNKNOWN
  outcomes: {t: UNKNOWN n}
a new table with constraints:
  head: {V2__new: "create type mood as enum ('a'); create table w (id int primary key, t int not null references t (id)); create unique index on w (t)"}
  verdict: SAFE
  changes: [w ADD]
a view of an earlier migration:
  undeclared: true
  dialect: snowflake
  base: {V1__make: "create table t (id int, a int);\ncreate view v as select a from t"}
  head: {V2__rename: "alter table t rename column a to alpha"}
  verdict: BREAKS
  outcomes: {T: SCHEMA A ALPHA, V: BREAKS A}
PostgreSQL's views follow a rename, and keep their stars:
  undeclared: true
  dialect: postgres
  base: {V1__make: "create table t (id int, a int); create view v as select a from t; create view w as select * from t"}
  head: {V2__rename: "alter table t rename column a to alpha; alter table t add column b int"}
  verdict: SAFE
  outcomes: {t: SCHEMA a alpha b}
PostgreSQL refuses to drop or retype what a view uses:
  undeclared: true
  dialect: postgres
  base: {V1__make: "create table t (id int, a int, b int); create view v as select b from t;\ncreate view w as select * from t"}
  head: {V2__drop: "alter table t drop column a; alter table t alter column b type bigint"}
  verdict: BREAKS
  outcomes: {t: VALUES b a, v: BREAKS b, w: BREAKS a b}
the view is dropped first and made again:
  undeclared: true
  dialect: postgres
  base: {V1__make: "create table t (id int, a int); create view v as select * from t; create view w as select id from t"}
  head: {V2__drop: "drop view v; alter table t drop column a; create view v as select * from t"}
  verdict: CHANGES
  outcomes: {t: SCHEMA a, v: SCHEMA a}
CASCADE takes a view along:
  undeclared: true
  dialect: postgres
  base: {V1__make: "create table t (id int, a int); create view v as select a from t; create view w as select id, a from t"}
  head: {V2__drop: "alter table t drop column a cascade; create view w as select id from t"}
  verdict: BREAKS
  outcomes: {t: SCHEMA a, v: BREAKS a, w: SCHEMA a}
a view is replaced:
  undeclared: true
  base: {V1__make: "create table t (id int, a int); create view v as select id, a from t", r: "select a from v", z: "select id from v"}
  head: {V2__view: "create or replace view v as select id, a * 2 as a from t"}
  verdict: CHANGES
  changes: [v.a EXPRESSION]
  outcomes: {v: VALUES a, r: VALUES a}
a foreign key points to the dropped table:
  undeclared: true
  base: {V1__make: "create table t (id int primary key); create table u (t int references t (id))"}
  head: {V2__drop: "drop table t"}
  verdict: BREAKS
  outcomes: {u: BREAKS t}
what undoes a migration is not run:
  base: {m: "select a from t"}
  head:
    2_add.up: "alter table t add column n int"
    2_add.down: "drop table t"
    3_add: "-- +goose Up\nalter table t add column k int;\n-- +goose Down\nalter table t drop column a;"
  verdict: SAFE
  outcomes: {t: SCHEMA n k}
a dump beside the migrations was not renewed:
  undeclared: true
  base: {V1__make: "create table t (id int, a int)", schema: "create table t (id int, a int)", m: "select a from t"}
  head: {V2__drop: "alter table t drop column a"}
  verdict: BREAKS
  outcomes: {t: SCHEMA a, m: BREAKS a}
a column is taken out of CREATE TABLE:
  base: {m: "select c from u", load: "insert into u (id, c) values (1, 2)"}
  head: {tables: "CREATE TABLE t (id int, a int, b int, s text);\nCREATE TABLE u (id int);"}
  verdict: BREAKS
  outcomes: {u: BREAKS c, m: BREAKS c}
a schema is dropped:
  head: {V2__drop: "drop schema old cascade"}
  verdict: UNKNOWN
  outcomes: {V2__drop.sql: UNKNOWN}
a table is dropped that a script still fills:
  base: {load: "insert into u select id, a from t", r: "select c from u"}
  head: {V2__drop: "drop table u"}
  verdict: BREAKS
  outcomes: {u: BREAKS u, r: BREAKS u}
a retype from a type that is not known:
  undeclared: true
  base: {m: "select id from t where price = fee"}
  head: {V2__retype: "alter table t alter column fee type text using fee::text"}
  verdict: UNKNOWN
  outcomes: {t: VALUES fee, m: UNKNOWN}
a new unique index:
  head: {V2__index: "create index plain on t (b); create unique index once on t (a)"}
  verdict: UNKNOWN
  outcomes: {t: UNKNOWN}
an index of an earlier migration goes with its column:
  base: {V1__index: "create index on t (a)"}
  head: {V2__drop: "alter table t drop column a; create index on t (b)"}
  verdict: SAFE
  outcomes: {t: SCHEMA a}
a table is renamed that a script still fills:
  base: {load: "insert into u select id, a from t"}
  head: {V2__rename: "alter table u rename to w"}
  verdict: BREAKS
  outcomes: {u: BREAKS u, w: ROWS}
one statement drops a column of a table that is defined elsewhere, and adds it again:
  undeclared: true
  base: {m: "select a from t"}
  head: {V2__again: "alter table t drop column a, add column a int"}
  verdict: CHANGES
  outcomes: {t: VALUES a, m: VALUES a}
PostgreSQL replaces a view only by one with more columns at the end:
  dialect: postgres
  base: {V1__views: "create view v as select a, b from t; create view w as select a from t; create view x as select a from t"}
  head:
    V2__views: |
      create or replace view v as select a, id, b from t;
      create or replace view w as select a, b from t;
      create or replace view x as select a::bigint as a from t
  verdict: BREAKS
  outcomes: {v: BREAKS b, w: SCHEMA b, x: BREAKS a}
a column is moved under an INSERT by position:
  dialect: mysql
  base: {load: "insert into u select id, a from t"}
  head: {V2__move: "alter table u modify c int first"}
  verdict: CHANGES
  outcomes: {u: VALUES c id}
a column is added in the middle:
  dialect: databricks
  base: {m: "select x from (select * from u) q (k, x)"}
  head: {V2__add: "alter table u add column n int after id"}
  verdict: CHANGES
  outcomes: {u: SCHEMA n, m: VALUES x}
a new column under an INSERT of constants:
  dialect: mysql
  base: {seed: "insert into u values (1, 2)"}
  head: {V2__add: "alter table u add column n int"}
  verdict: BREAKS
  outcomes: {u: BREAKS}
a view that is long gone called the dropped function:
  dialect: postgres
  base:
    V1__make: "create function f(x int) returns int language sql return x; create view v as select f(a) as n from t"
    V2__drop: "drop view v"
  head: {V3__drop: "drop function f"}
  verdict: SAFE
  changes: [f DROP]
a trigger follows its table's new name, and goes with the table:
  dialect: postgres
  base:
    V1__make: |
      create function note() returns trigger language plpgsql as $$ begin perform new.id; return new; end $$;
      create trigger one after insert on t for each row execute function note();
      create table w (id int);
      create trigger two after insert on w for each row execute function note()
  head: {V2__move: "alter table t rename to t2; drop table w"}
  verdict: CHANGES
  outcomes: {note: VALUES}
a trigger's function needs a column of a table that was renamed long ago:
  dialect: postgres
  base:
    V1__make: |
      create function note() returns trigger language plpgsql as $$ begin insert into u (c) values (new.a); return new; end $$;
      create trigger one after insert on t for each row execute function note()
    V2__move: "alter table t rename to t2"
  head: {V3__drop: "alter table t2 drop column a"}
  verdict: BREAKS
  outcomes: {t2: SCHEMA a, u: BREAKS a}
a dropped function that a constraint names:
  base:
    V1__make: >-
      create function is_even(int) returns boolean language sql as 'select $1 % 2 = 0';
      create table pair (n int check (is_even(n)))
  head: {V2__drop: "drop function is_even(int)"}
  verdict: UNKNOWN
  changes: [is_even DROP]
  outcomes: {is_even: UNKNOWN}
