a column beside a star is dropped:
  undeclared: true
  base: {m: "select *, a + 1 as n, b + 1 as k from src", p: "select * from m", r: "select n from p", z: "select k, other from p"}
  head: {m: "select *, b + 1 as k from src"}
  verdict: BREAKS
  outcomes: {m: SCHEMA n, p: SCHEMA n, r: BREAKS n}
a column is left out of a star:
  undeclared: true
  dialect: duckdb
  base: {m: "select * from src", r: "select a from m", z: "select b from m", d: "select distinct * from m"}
  head: {m: "select * exclude (a) from src"}
  verdict: BREAKS
  outcomes: {m: SCHEMA a, r: BREAKS a, d: ROWS a}
a column of a star is replaced:
  undeclared: true
  dialect: duckdb
  base: {m: "select * from src", r: "select a from m", z: "select b from m"}
  head: {m: "select * replace (a + 1 as a) from src"}
  verdict: CHANGES
  outcomes: {m: VALUES a, r: VALUES a}
a star is narrowed to a list:
  undeclared: true
  base: {m: "select * from src", r: "select a from m", z: "select c from m"}
  head: {m: "select a, b from src"}
  verdict: BREAKS
  outcomes: {m: SCHEMA *, z: BREAKS c}
a list is widened to a star:
  undeclared: true
  base: {m: "select a, b from src", r: "select a from m"}
  head: {m: "select * from src"}
  verdict: UNKNOWN
  outcomes: {m: UNKNOWN *}
a new column may clash with an unknown one:
  undeclared: true
  base: {m: "select id from src", r: "select m.id, status from m join other using (id)"}
  head: {m: "select id, status from src"}
  verdict: UNKNOWN
  outcomes: {m: SCHEMA status, r: UNKNOWN status}
a new column in one arm of a UNION of stars:
  undeclared: true
  base: {m: "select * from src", r: "select * from m union all select * from other"}
  head: {m: "select *, 1 as one from src"}
  verdict: UNKNOWN
  outcomes: {m: SCHEMA one, r: UNKNOWN * one}
a name that either of two tables may have:
  undeclared: true
  base: {m: "select x.id, a, b from src x join other y on x.id = y.id"}
  head: {m: "select x.id, a, b + 1 as b from src x join other y on x.id = y.id"}
  verdict: CHANGES
  outcomes: {m: VALUES b}
