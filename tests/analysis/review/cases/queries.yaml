two columns change places in an expression:
  base: {m: "select a - b as n, id from t"}
  head: {m: "select b - a as n, id from t"}
  verdict: CHANGES
  changes: [m.n EXPRESSION]
  outcomes: {m: VALUES n}
the other side of a self join:
  base: {m: "select x.a from t x join t y on x.id = y.b"}
  head: {m: "select y.a from t x join t y on x.id = y.b"}
  verdict: CHANGES
  outcomes: {m: VALUES a}
a default moves below an outer join:
  base: {m: "select coalesce(c, 0) as n from t left join u using (id)"}
  head: {m: "select n from t left join (select id, coalesce(c, 0) as n from u) x using (id)"}
  verdict: CHANGES
  outcomes: {m: VALUES n}
a window moves below a filter:
  base: {m: "select row_number() over (order by id) as n from t where a > 0"}
  head: {m: "select n from (select a, row_number() over (order by id) as n from t) x where a > 0"}
  verdict: CHANGES
  outcomes: {m: VALUES n}
a named window:
  base: {m: "select id, sum(a) over w as n from t window w as (order by id)"}
  head: {m: "select id, sum(a) over w as n from t window w as (order by id desc)"}
  verdict: CHANGES
  outcomes: {m: VALUES n}
the case of a string:
  base: {m: "select id, 'a' as k from t"}
  head: {m: "select id, 'A' as k from t"}
  verdict: CHANGES
  outcomes: {m: VALUES k}
a zero:
  base: {m: "select id, round(a, 0) as k, a + 0 as z from t"}
  head: {m: "select id, round(a, 1) as k, a + 0 as z from t"}
  verdict: CHANGES
  outcomes: {m: VALUES k}
the case of a path into JSON:
  dialect: snowflake
  base: {m: "select id, s:name::string as k from t"}
  head: {m: "select id, s:Name::string as k from t"}
  verdict: CHANGES
  outcomes: {m: VALUES K}
a new column that makes rows:
  base: {m: "select id from t", r: "select count(*) as n from m"}
  head: {m: "select id, regexp_split_to_table(s, ',') as part from t"}
  verdict: CHANGES
  outcomes: {m: ROWS part, r: ROWS}
a new column under GROUP BY ALL:
  dialect: duckdb
  base: {m: "select a, count(*) as n from t group by all"}
  head: {m: "select a, b, count(*) as n from t group by all"}
  verdict: CHANGES
  outcomes: {m: ROWS b}
a new aggregate under GROUP BY ALL:
  dialect: duckdb
  base: {m: "select a, count(*) as n from t group by all"}
  head: {m: "select a, max(b) as b, count(*) as n from t group by all"}
  verdict: SAFE
  outcomes: {m: SCHEMA b}
a new column that is not grouped:
  base: {m: "select * from t", r: "select a, count(*) as n from m group by a"}
  head: {r: "select a,\n b, count(*) as n from m group by a"}
  verdict: BREAKS
  outcomes: {r: BREAKS b}
  says: "r.sql:2: Column b is in neither GROUP BY nor an aggregate. Add it to one."
a new column that a star repeats:
  base: {m: "select id, a from t", r: "select m.*, u.c from m join u using (id)"}
  head: {m: "select id, a, b as c from t"}
  verdict: BREAKS
  outcomes: {m: SCHEMA c, r: BREAKS c}
a new column that a natural join takes for a key:
  base: {m: "select id, a from t", r: "select a from m natural join u"}
  head: {m: "select id, a, b as c from t"}
  verdict: CHANGES
  outcomes: {m: SCHEMA c, r: ROWS}
a new column that captures an outer name:
  base: {m: "select id from u", r: "select id from t where exists (select 1 from m where m.id = a)"}
  head: {m: "select id, c as a from u"}
  verdict: CHANGES
  outcomes: {m: SCHEMA a, r: ROWS}
a new column that takes the place of an alias:
  dialect: snowflake
  base: {m: "select id, a from t", r: "select id, a + 1 as b, b * 2 as k from m"}
  head: {m: "select id, a, b from t"}
  verdict: CHANGES
  outcomes: {m: SCHEMA B, r: VALUES K}
a new column in a whole row:
  base: {m: "select id from t", r: "select id, to_json(m) as j from m", z: "select count(*) as n from m"}
  head: {m: "select id, a from t"}
  verdict: CHANGES
  outcomes: {m: SCHEMA a, r: VALUES j}
a new order under a list of names:
  base: {m: "select a, b from t", r: "select x from m as q (x, y)", v: "create view v (x, y) as select * from m"}
  head: {m: "select b, a from t"}
  verdict: CHANGES
  outcomes: {r: VALUES x, v: VALUES x y}
a new order under a UNION of other types:
  base: {m: "select a, s from t", r: "select * from m union all select b, s from t"}
  head: {m: "select s, a from t"}
  verdict: BREAKS
  outcomes: {r: BREAKS}
a scalar subquery over changed rows:
  base: {m: "select * from u", r: "select id, (select max(c) from m) as top from t"}
  head: {m: "select * from u where c > 0"}
  verdict: CHANGES
  outcomes: {m: ROWS, r: VALUES top}
a sort key under a LIMIT:
  base: {m: "select id, a from t", r: "select id from m order by a limit 3", z: "select id from m order by a"}
  head: {m: "select id, -a as a from t"}
  verdict: CHANGES
  outcomes: {m: VALUES a, r: ROWS}
a rename to capitals:
  base: {m: "select a from t", r: "select a from m"}
  head: {m: 'select a as "A" from t'}
  verdict: BREAKS
  outcomes: {m: SCHEMA a A, r: BREAKS a}
a rename behind a star is named:
  base: {m: "select id, a from t", p: "select * from m", r: "with x as (select * from p)\nselect x.a from x"}
  head: {m: "select id, a as alpha from t"}
  verdict: BREAKS
  outcomes: {m: SCHEMA a alpha, p: SCHEMA a alpha, r: BREAKS a}
  says: "r.sql:2: p.a is now called alpha. Rename it here."
a retype that a lenient database may get through:
  dialect: snowflake
  base: {m: "select a from t", r: "select a + 1 as n from m", z: "select a from m"}
  head: {m: "select a::varchar as a from t"}
  verdict: UNKNOWN
  changes: [m.A RETYPE]
  outcomes: {m: VALUES A, r: UNKNOWN N, z: VALUES A}
a recursive CTE:
  base:
    m: "select id, a, b from t"
    r: "with recursive up as (select id, a from m union select m.id, m.a from m join up on m.id = up.a) select id from up"
    z: "select b from m"
  head: {m: "select id, a + 1 as a, b from t"}
  verdict: CHANGES
  outcomes: {m: VALUES a, r: ROWS}
a pivot groups by a new column:
  dialect: snowflake
  base: {m: "select id, a, s from t", r: "select * from m pivot (sum(a) for s in ('x', 'y'))"}
  head: {m: "select id, a, s, b from t"}
  verdict: CHANGES
  outcomes: {m: SCHEMA B, r: ROWS B}
a flattened array:
  dialect: snowflake
  base: {m: "select id, a, s from t", r: "select id, f.value as v from m, lateral flatten(input => split(s, ',')) f"}
  head: {m: "select id, a + 1 as a, s from t"}
  verdict: CHANGES
  outcomes: {m: VALUES A}
an option that the parser passes over:
  base: {m: "select id, json_value(s, '$.a' null on error) as k from t"}
  head: {m: "select id, json_value(s, '$.a' error on error) as k from t"}
  dialect: oracle
  verdict: CHANGES
  outcomes: {m: VALUES K}
an edit that does not parse:
  base: {m: "select id, a from t", r: "select id from m"}
  head: {m: "select id, a from t where ("}
  verdict: UNKNOWN
  outcomes: {m: UNKNOWN, r: UNKNOWN}
a reader that does not parse:
  base: {m: "select id, a, b from t", r: "select a from m where (", z: "select b from m where ("}
  head: {m: "select id, b from t"}
  verdict: UNKNOWN
  outcomes: {m: SCHEMA a, r: UNKNOWN}
a new column in an arm of EXCEPT:
  base: {m: "select a from t", r: "select c from u except select * from m"}
  head: {m: "select a, b from t"}
  verdict: BREAKS
  outcomes: {m: SCHEMA b, r: BREAKS}
a new column in a subquery that stands for a value:
  base:
    m: "select a from t"
    r: "select id from u where c = any (select * from m)"
    s: "select id from u where c + 1 in (select * from m)"
    z: "select id from u where exists (select * from m)"
  head: {m: "select a, b from t"}
  verdict: BREAKS
  outcomes: {m: SCHEMA b, r: BREAKS, s: BREAKS}
an aggregate moves to the number of a key:
  base: {m: "select a, sum(b) as n from t group by 1"}
  head: {m: "select sum(b) as n, a from t group by 1"}
  verdict: BREAKS
  outcomes: {m: BREAKS}
a view lists more names than it has columns:
  base: {m: "select a, b from t", v: "create view v (x, y) as select * from m"}
  head: {m: "select a from t"}
  verdict: BREAKS
  outcomes: {m: SCHEMA b, v: BREAKS}
an unused CTE lines up text with a column of unknown type:
  base: {m: "with unused as (select a from t union all select x from src) select id from t"}
  head: {m: "with unused as (select a::text from t union all select x from src) select id from t"}
  verdict: UNKNOWN
  outcomes: {m: UNKNOWN}
a new column has a name from the view's own list:
  base: {v: "create view v (fee) as select a from t"}
  head: {v: "create view v (fee) as select a, b as fee from t"}
  verdict: BREAKS
  outcomes: {v: BREAKS fee}
the case of a field in BigQuery:
  dialect: bigquery
  base: {m: "select id, j.a as k from src"}
  head: {m: "select id, j.A as k from src"}
  verdict: CHANGES
  outcomes: {m: VALUES k}
two formats that the parser takes for one:
  dialect: databricks
  base: {m: "select id, date_format(s, 'yyyy-MM') as k from t", r: "select k from m"}
  head: {m: "select id, date_format(s, 'YYYY-MM') as k from t"}
  verdict: CHANGES
  outcomes: {m: VALUES k, r: VALUES k}
a field takes the name of its column:
  dialect: duckdb
  base: {m: "select struct_pack(p) as k from (select a as p, a as q from t)"}
  head: {m: "select struct_pack(q) as k from (select a as p, a as q from t)"}
  verdict: CHANGES
  outcomes: {m: VALUES k}
an aggregate that is not known, in an output that nothing reads:
  dialect: duckdb
  base: {m: "select n from (select 1 as n, b as z from t)"}
  head: {m: "select n from (select 1 as n, geomean(b) as z from t)"}
  verdict: CHANGES
  outcomes: {m: ROWS}
one random number becomes two:
  base: {m: "select z - z as k from (select random() as z from t) x"}
  head: {m: "select random() - random() as k from t"}
  verdict: CHANGES
  outcomes: {m: VALUES k}
a name that the database may make up:
  dialect: duckdb
  head: {m: "select id_1 from (select t.id, u.id from t, u)"}
  verdict: UNKNOWN
  outcomes: {m: UNKNOWN}
a view's list has a name twice:
  head: {v: "create view v (x, y, y) as select id, a, b from t"}
  verdict: BREAKS
  outcomes: {v: BREAKS y}
a primary key stands for its table in GROUP BY:
  base: {w: "create table w (id int primary key, a int, b int)"}
  head: {m: "select w.*, count(*) as n from w join u using (id) group by w.id", z: "select a, b from w group by a"}
  verdict: UNKNOWN
  outcomes: {z: UNKNOWN}
the head of a definition no longer parses:
  base: {v: "create view v as select a from t", r: "select a from v"}
  head: {v: "create veiw v as select a from t"}
  verdict: UNKNOWN
  outcomes: {v.sql: UNKNOWN, v: UNKNOWN, r: UNKNOWN}
a key of a CUBE is swapped for its copy:
  base:
    m: "select a, a2, count(*) as n from (select a, a as a2 from t) c group by cube (a, a2)"
    r: "select a as k from m"
  head: {r: "select a2 as k from m"}
  verdict: CHANGES
  outcomes: {r: VALUES k}
a CUBE has one key twice in place of its copy:
  base: {m: "select a, count(a2) as n from (select a, a as a2 from t) c group by a, cube (a2)"}
  head: {m: "select a, count(a2) as n from (select a, a as a2 from t) c group by a2, cube (a)"}
  verdict: CHANGES
  outcomes: {m: ROWS}
a grouping set is repeated:
  base: {m: "select a, count(*) as n from t group by rollup (a)"}
  head: {m: "select a, count(*) as n from t group by rollup (a), rollup (a)"}
  verdict: CHANGES
  outcomes: {m: ROWS}
a number becomes a list of strings:
  dialect: postgres
  base: {m: "select max(a) as k from t", r: "select u.c from u join m on k = u.id"}
  head: {m: "select string_agg(s, ',') as k from t"}
  verdict: BREAKS
  outcomes: {m: VALUES k, r: BREAKS k}
a doubled comma is the only edit:
  dialect: postgres
  base: {m: "select t.*, 1 as one from t", r: "select one from m"}
  head: {m: "select t.*,\n, 1 as one from t"}
  verdict: BREAKS
  outcomes: {m: BREAKS, r: BLOCKED}
  says: "m.sql:2: Nothing stands before this comma. Remove it, or add the missing item."
a trailing comma was there before:
  base: {m: "select a, from t"}
  head: {m: "select a, b, from t"}
  verdict: SAFE
  outcomes: {m: SCHEMA b}
a function that nothing knows is newly called:
  dialect: postgres
  base:
    f: "create function own(x int) returns int language sql as $$ select x $$"
    m: "select id, theirs(a) as a from t"
  head:
    g: "create function fresh(x int) returns int language sql as $$ select x $$"
    m: "select id, theirs(a) as a, coalesec(own(a), fresh(b), abs(b)) as c from t"
  verdict: SAFE
  outcomes: {m: SCHEMA c}
  notices: [No function called coalesec]
a column of no known type becomes a number, and is compared with a word:
  dialect: postgres
  undeclared: true
  base:
    m: "select status from raw"
    word: "select 1 as one from m where status <> 'test'"
    digits: "select 1 as one from m where status in ('1', ' -2 ')"
  head: {m: "select cast(status as int) as status from raw"}
  verdict: BREAKS
  outcomes: {m: VALUES status, word: BREAKS status, digits: ROWS}
a column gets a type that a cast, max or IS TRUE may not take:
  dialect: postgres
  undeclared: true
  base:
    w: "create table w (a text, b int, c bool, d jsonb)"
    casts: "select cast(a as date) as x from w"
    prints: "select cast(a as text) as x from w"
    most: "select max(b) as x from w"
    holds: "select c is true as x from w"
    picks: "select d -> 'k' as x from w"
  head: {w: "create table w (a int, b bool, c int, d uuid)"}
  verdict: UNKNOWN
  outcomes: {w: VALUES a b c d, casts: UNKNOWN x, prints: VALUES x, most: UNKNOWN x, holds: UNKNOWN x, picks: UNKNOWN x}
