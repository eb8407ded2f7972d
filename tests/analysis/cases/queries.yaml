# `edges` lists every stored edge as `source > target FLOWS`. A target without a column is the whole asset.
# `problems` holds a part of each message. The catalog is in test_cases.py.
filters and joins decide rows:
  sql: CREATE VIEW ripe AS SELECT t.kg FROM tree t JOIN plot p ON p.id = t.plot_id WHERE p.is_open
  edges: [tree.kg > ripe.kg IDENTITY, plot.id > ripe JOIN, tree.plot_id > ripe JOIN, plot.is_open > ripe FILTER]
case tells columns apart in PostgreSQL:
  sql: CREATE TABLE t (kg int, "KG" int); CREATE VIEW v AS SELECT KG AS a, "KG" AS b FROM t
  edges: [t.kg > v.a IDENTITY, t.KG > v.b IDENTITY]
Snowflake folds to capitals:
  dialect: snowflake
  sql: CREATE TABLE t (kg int); CREATE VIEW v AS SELECT KG AS a, "KG" AS b FROM t
  edges: [T.KG > V.A IDENTITY, T.KG > V.B IDENTITY]
conditions and windows are not values:
  sql: CREATE VIEW v AS SELECT sum(CASE WHEN id > 1 THEN kg END) OVER (PARTITION BY plot_id) AS s FROM tree
  edges: [tree.kg > v.s AGGREGATION, tree.id > v.s CONDITIONAL, tree.plot_id > v.s WINDOW]
a name passes through a star over an unknown table:
  sql: CREATE VIEW v AS WITH c AS (SELECT * FROM raw) SELECT a FROM c WHERE b > 0
  edges: [raw.a > v.a IDENTITY, raw.b > v FILTER]
a star over an unknown table keeps the table:
  sql: CREATE VIEW v AS SELECT * FROM raw
  edges: [raw > v]
  problems: [columns of raw are not known]
a column of two unknown tables is not guessed:
  sql: CREATE VIEW v AS SELECT x FROM a, b
  edges: [a > v, b > v]
  problems: [could be of a or b]
a dropped column keeps its edge:
  sql: CREATE VIEW v AS SELECT grade FROM tree
  edges: [tree.grade > v.grade IDENTITY]
  problems: [tree has no column grade]
an input binds by its suffix:
  sql: CREATE VIEW v AS SELECT total FROM ORDERS
  edges: [shop.Orders.Total > v.Total IDENTITY]
an ambiguous suffix is reported:
  sql: CREATE TABLE a.t (x int); CREATE TABLE b.t (x int); CREATE VIEW v AS SELECT x FROM t
  edges: [t.x > v.x IDENTITY]
  problems: [could be a.t or b.t]
nested joins with an alias:
  sql: CREATE VIEW v AS SELECT j.kg FROM (tree JOIN plot USING (id)) j
  edges: [tree.kg > v.kg IDENTITY, tree.id > v JOIN, plot.id > v JOIN]
a union in parentheses with its own order:
  sql: CREATE VIEW v AS SELECT * FROM ((SELECT kg FROM tree) UNION ALL (SELECT id FROM plot) ORDER BY 1 LIMIT 3) u
  edges: [tree.kg > v.kg IDENTITY, plot.id > v.kg IDENTITY, tree.kg > v SORT, plot.id > v SORT]
pivot:
  dialect: tsql
  sql: CREATE VIEW v AS SELECT id, [1] AS one FROM tree PIVOT (sum(kg) FOR plot_id IN ([1], [2])) p
  edges: [tree.id > v.id IDENTITY, tree.kg > v.one AGGREGATION, tree.plot_id > v.one CONDITIONAL, tree.id > v GROUP_BY]
BigQuery keeps the case of tables:
  dialect: bigquery
  sql: CREATE VIEW my-p.d.V OPTIONS (description="a; b") AS SELECT o.Info.city, i.n FROM `my-p.d.T` o, UNNEST(o.items) i
  edges: [my-p.d.T.info > my-p.d.V.city TRANSFORMATION, my-p.d.T.items > my-p.d.V.n TRANSFORMATION, my-p.d.T.items > my-p.d.V JOIN]
DuckDB reads files:
  dialect: duckdb
  sql: CREATE TABLE t AS SELECT a FROM read_parquet('s3://barn/hay.parquet')
  edges: [hay.parquet.a > t.a IDENTITY]
a recursive view:
  sql: CREATE RECURSIVE VIEW r (n) AS SELECT id FROM tree UNION ALL SELECT n + 1 FROM r
  edges: [tree.id > r.n IDENTITY TRANSFORMATION]
