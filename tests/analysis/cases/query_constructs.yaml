# What vendors add to queries and DML. The form of a case is described in queries.yaml.
FINAL and SAMPLE leave a table what it is:
  dialect: clickhouse
  sql: CREATE VIEW v AS SELECT t.kg FROM tree t FINAL SAMPLE 0.1 JOIN plot FINAL ON plot.id = t.plot_id
  edges: [tree.kg > v.kg IDENTITY, plot.id > v JOIN, tree.plot_id > v JOIN]
the time to travel to is a filter:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT kg FROM tree FOR SYSTEM_TIME AS OF (SELECT max(id) FROM plot)
  edges: [tree.kg > v.kg IDENTITY, plot.id > v FILTER]
a sample's bucket reads its column:
  dialect: hive
  sql: CREATE VIEW v AS SELECT kg FROM tree TABLESAMPLE (BUCKET 1 OUT OF 4 ON id) t
  edges: [tree.kg > v.kg IDENTITY, tree.id > v FILTER]
STREAM reads its table, under the name spark too:
  dialect: spark
  sql: |
    CREATE VIEW bare AS SELECT kg FROM STREAM tree;
    CREATE VIEW called AS SELECT t.kg FROM STREAM(tree) WATERMARK id DELAY OF INTERVAL 1 MINUTE t;
  edges: [tree.kg > bare.kg IDENTITY, tree.kg > called.kg IDENTITY, tree.id > called FILTER]
LIVE names a table of the pipeline:
  dialect: databricks
  sql: CREATE OR REFRESH STREAMING TABLE v AS SELECT kg FROM STREAM(LIVE.crate)
  edges: [crate.kg > v.kg IDENTITY]
a real schema may be called live:
  dialect: databricks
  sql: CREATE VIEW v AS SELECT kg FROM live.crate
  edges: [live.crate.kg > v.kg IDENTITY]
read_files has the columns of its schema:
  dialect: databricks
  sql: CREATE VIEW v AS SELECT * FROM STREAM read_files('/drop', format => 'csv', schema => 'a INT, b STRING')
  edges: [/drop.a > v.a IDENTITY, /drop.b > v.b IDENTITY]
a path that is not written out is a problem:
  dialect: duckdb
  sql: CREATE VIEW v AS SELECT a FROM read_csv(getvariable('path'))
  problems: [only known when the statement runs]
read_kafka reads its topic:
  dialect: databricks
  sql: CREATE VIEW v AS SELECT value FROM STREAM read_kafka(bootstrapServers => 'k:9092', subscribe => 'picks')
  edges: [picks.value > v.value IDENTITY]
a change feed has its table's columns:
  dialect: databricks
  sql: CREATE VIEW v AS SELECT kg FROM table_changes('tree', 2) WHERE _change_type = 'insert'
  edges: [tree.kg > v.kg IDENTITY]
APPENDS reads its table:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT kg, _CHANGE_TYPE AS kind FROM APPENDS(TABLE tree, NULL, NULL)
  edges: [tree.kg > v.kg IDENTITY]
a wildcard reads every table that fits:
  dialect: bigquery
  sql: |
    CREATE TABLE d.hits_1 (page STRING); CREATE TABLE d.other (page STRING); CREATE TABLE e.hits_1 (page STRING);
    CREATE VIEW d.pages AS SELECT * FROM `d.hits_*` h WHERE h._TABLE_SUFFIX > '0';
    CREATE TABLE d.hits_2 (town STRING, page STRING);
  edges: [d.hits_1.page > d.pages.page IDENTITY, d.hits_2.page > d.pages.page IDENTITY, d.hits_2.town > d.pages.town IDENTITY]
a decorator is no part of a table's name:
  dialect: bigquery
  sql: INSERT INTO `d.picks$20260101` (kg) SELECT kg FROM `tree@-3600000`
  edges: [tree.kg > d.picks.kg IDENTITY]
a picked row keeps its columns apart:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT one.* FROM (SELECT ARRAY_AGG(p ORDER BY id LIMIT 1)[OFFSET(0)] AS one FROM plot p)
  edges: [plot.id > v.id AGGREGATION WINDOW, plot.is_open > v.is_open AGGREGATION, plot.id > v.is_open WINDOW]
a row picked from an unknown table gives columns by name:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT one.a FROM (SELECT ANY_VALUE(r) AS one FROM raw r)
  edges: [raw.a > v.a AGGREGATION]
a choice between whole rows is expanded:
  dialect: bigquery
  sql: CREATE TABLE a (x INT64); CREATE TABLE b (x INT64); CREATE VIEW v AS SELECT IF(kg > 1, a, b).* FROM a, b, tree
  edges: [a.x > v.x TRANSFORMATION, b.x > v.x TRANSFORMATION, tree.kg > v.x CONDITIONAL]
AS VALUE gives a struct's fields:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT * FROM (SELECT AS VALUE STRUCT(kg, id AS n) FROM tree)
  edges: [tree.kg > v.kg IDENTITY, tree.id > v.n IDENTITY]
an UNNEST's alias comes before a column:
  dialect: bigquery
  sql: CREATE VIEW v AS WITH kept AS (SELECT * FROM box, UNNEST(box.tags) AS t) SELECT t.v FROM kept, UNNEST(kept.notes) AS t
  edges: [box.notes > v.v TRANSFORMATION, box.notes > v JOIN, box.tags > v JOIN]
from_json declares its fields:
  dialect: spark
  sql: CREATE VIEW v AS SELECT doc.* FROM (SELECT from_json(kg, 'a INT, b STRUCT<c INT, d INT>') AS doc FROM tree)
  edges: [tree.kg > v.a TRANSFORMATION, tree.kg > v.b TRANSFORMATION]
a star among a function's arguments reads every column:
  dialect: snowflake
  sql: CREATE VIEW v AS SELECT hash(*) AS h, {* EXCLUDE id} AS o FROM plot
  edges: [plot.id > V.H TRANSFORMATION, plot.is_open > V.H TRANSFORMATION, plot.is_open > V.O TRANSFORMATION]
a prediction comes from the model and its input:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT id, predicted_kg FROM ML.PREDICT(MODEL d.m, (SELECT id FROM tree), STRUCT(0.5 AS threshold))
  edges: [tree.id > v.id IDENTITY, tree.id > v.predicted_kg TRANSFORMATION, d.m.predicted_kg > v.predicted_kg AGGREGATION]
a model's method reads the model:
  dialect: snowflake
  sql: CREATE VIEW v AS SELECT ml.m!PREDICT(kg) AS p FROM tree
  edges: [tree.kg > V.P TRANSFORMATION, ML.M > V]
VECTOR_SEARCH pairs two tables:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT base.id, distance FROM VECTOR_SEARCH(TABLE tree, 'kg', TABLE plot, 'id', top_k => 2)
  edges: [tree.id > v.id IDENTITY, tree.kg > v.distance TRANSFORMATION, plot.id > v.distance TRANSFORMATION, tree.kg > v JOIN, plot.id > v JOIN]
GAP_FILL reads the columns that it is told of:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT * FROM GAP_FILL(TABLE tree, ts_column => 'id', bucket_width => 1, value_columns => [('kg', 'locf')])
  edges: [tree.id > v.id IDENTITY, tree.kg > v.kg TRANSFORMATION, tree.id > v GROUP_BY]
RANGE_SESSIONIZE adds a column:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT session_range FROM RANGE_SESSIONIZE(TABLE tree, 'kg', ['id'])
  edges: [tree.kg > v.session_range AGGREGATION, tree.id > v.session_range WINDOW]
the tables of an external query are named after its connection:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT kg FROM EXTERNAL_QUERY('eu.barn', '''SELECT kg::int FROM tree;''')
  edges: [eu.barn.tree.kg > v.kg TRANSFORMATION]
TO_QUERY runs its text:
  dialect: snowflake
  sql: CREATE VIEW v AS SELECT kg FROM TABLE(TO_QUERY('SELECT kg FROM tree'))
  edges: [tree.kg > V.kg IDENTITY]
RESULT_SCAN reads the statement before it:
  dialect: snowflake
  sql: |
    SELECT kg FROM tree;
    SHOW TABLES;
    CREATE TABLE names AS SELECT "name" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
    CREATE TABLE kept AS SELECT kg FROM TABLE(RESULT_SCAN(LAST_QUERY_ID(-3)));
  edges: [tree.kg > KEPT.kg IDENTITY]
RESULT_SCAN of another query is a problem:
  dialect: snowflake
  sql: SELECT kg FROM tree; CREATE TABLE kept AS SELECT kg FROM TABLE(RESULT_SCAN('01ab'))
  problems: [only known when the script runs]
a chain of statements hands on its results:
  dialect: snowflake
  sql: SELECT kg FROM tree ->> CREATE TABLE kept AS SELECT kg FROM $1
  edges: [tree.kg > KEPT.kg IDENTITY]
a function of the information schema is a dataset:
  dialect: snowflake
  sql: CREATE VIEW v AS SELECT state FROM TABLE(information_schema.copy_history(TABLE_NAME => 'shop.Orders'))
  edges: [INFORMATION_SCHEMA.COPY_HISTORY.STATE > V.STATE IDENTITY]
a stage's directory reads the stage:
  dialect: snowflake
  sql: CREATE VIEW v AS SELECT * FROM DIRECTORY(@dock), TABLE(GENERATOR(ROWCOUNT => 3))
  edges: ["@dock > V"]
SEMANTIC_VIEW reads the view's metrics and dimensions:
  dialect: snowflake
  sql: CREATE VIEW v AS SELECT * FROM SEMANTIC_VIEW(orchard METRICS t.weight DIMENSIONS variety WHERE t.year > 1)
  edges: [ORCHARD.WEIGHT > V.WEIGHT IDENTITY, ORCHARD.VARIETY > V.VARIETY IDENTITY, ORCHARD.YEAR > V FILTER]
a function is not built in for having split in its name:
  dialect: postgres
  sql: CREATE VIEW v AS SELECT a FROM split_orders(1)
  problems: [split_orders]
a qualified column may go by number:
  dialect: snowflake
  sql: CREATE VIEW v AS SELECT q.$2 AS n FROM (SELECT id, kg FROM tree) q ORDER BY q.$1
  edges: [tree.kg > V.N IDENTITY, tree.id > V SORT]
a join's condition may name an output:
  dialect: snowflake
  sql: CREATE VIEW v AS SELECT t.plot_id + 1 AS beside FROM tree t JOIN plot p ON p.id = beside
  edges: [tree.plot_id > V.BESIDE TRANSFORMATION, tree.plot_id > V JOIN, plot.id > V JOIN]
IDENTIFIER of a literal is a name:
  dialect: databricks
  sql: CREATE VIEW v AS SELECT IDENTIFIER('kg') FROM IDENTIFIER('tr' || 'ee')
  edges: [tree.kg > v.kg IDENTITY]
dictGet takes its value from the dictionary:
  dialect: clickhouse
  sql: CREATE VIEW v AS SELECT dictGetOrDefault('plot', 'is_open', plot_id, kg) AS o FROM tree
  edges: [plot.is_open > v.o TRANSFORMATION, tree.plot_id > v.o CONDITIONAL, tree.kg > v.o TRANSFORMATION]
IN may name a table:
  dialect: clickhouse
  sql: CREATE VIEW v AS SELECT kg FROM tree WHERE kg IN shop.Orders
  edges: [tree.kg > v.kg IDENTITY, tree.kg > v FILTER, shop.Orders.Total > v FILTER]
a ClickHouse column may have a dot in its name:
  dialect: clickhouse
  sql: CREATE TABLE parcel (`box.width` Int32); CREATE VIEW v AS SELECT box.width + p.box.width AS w FROM parcel p
  edges: [parcel.box.width > v.w TRANSFORMATION]
cluster and remote read their table:
  dialect: clickhouse
  sql: CREATE VIEW v AS SELECT Total FROM cluster('c', shop.Orders) UNION ALL SELECT a FROM remote('h', db, 'raw', 'me')
  edges: [shop.Orders.Total > v.Total IDENTITY, db.raw.a > v.Total IDENTITY]
merge reads the tables that fit, and may read more:
  dialect: clickhouse
  sql: CREATE VIEW v AS SELECT id FROM merge(currentDatabase(), '^(tree|plot)$')
  edges: [tree.id > v.id IDENTITY, plot.id > v.id IDENTITY]
  problems: [more may be read]
exclude_columns keeps the others:
  dialect: trino
  sql: CREATE VIEW v AS SELECT * FROM TABLE(exclude_columns(input => TABLE(plot), columns => DESCRIPTOR(id)))
  edges: [plot.is_open > v.is_open IDENTITY]
  references: [plot.id > v]
an attribute phrase keeps the column's name:
  dialect: teradata
  sql: CREATE VIEW v AS SELECT kg (FORMAT 'ZZ9') FROM tree
  edges: [tree.kg > v.kg TRANSFORMATION]
a path in JSON is named by its last key:
  dialect: spark
  sql: CREATE VIEW v AS SELECT kg:id.plot_id::int, CAST(id AS string) FROM tree
  edges: [tree.kg > v.plot_id TRANSFORMATION, tree.id > v.id TRANSFORMATION]
a pipe keeps its tables until it selects:
  dialect: bigquery
  sql: |
    CREATE VIEW v AS FROM tree |> AS t |> SET kg = kg + id |> JOIN plot p ON p.id = t.plot_id |> WHERE p.is_open
    |> EXTEND kg * 2 AS twice |> AGGREGATE SUM(twice) AS total GROUP BY p.id DESC |> RENAME total AS s
  edges: [tree.kg > v.s AGGREGATION, tree.id > v.s AGGREGATION, plot.id > v.id IDENTITY, plot.id > v GROUP_BY JOIN SORT, tree.plot_id > v JOIN, plot.is_open > v FILTER]
a WITH expression names its steps:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT WITH(a AS kg + 1, b AS a * id, b) AS n FROM tree
  edges: [tree.kg > v.n TRANSFORMATION, tree.id > v.n TRANSFORMATION]
grouping by a window adds its column:
  dialect: spark
  sql: CREATE VIEW v AS SELECT window.start FROM tree GROUP BY window(kg, '1 hour')
  edges: [tree.kg > v.start TRANSFORMATION, tree.kg > v GROUP_BY]
TRANSFORM gives the columns that it lists:
  dialect: spark
  sql: CREATE VIEW v AS SELECT TRANSFORM(kg) USING 'cat' AS (a INT, b INT) FROM tree
  edges: [tree.kg > v.a TRANSFORMATION, tree.kg > v.b TRANSFORMATION]
SQL/JSON as PostgreSQL prints it:
  dialect: postgres
  sql: |
    CREATE VIEW v AS SELECT jt.k, JSON_VALUE(t.kg, '$.k' PASSING t.id AS x RETURNING integer DEFAULT 0 ON ERROR) AS z,
      JSON_OBJECT('a' : t.id ABSENT ON NULL RETURNING json) AS o, (now() AT LOCAL) AS n,
      JSON_ARRAYAGG(t.kg ORDER BY t.id RETURNING json) AS a
    FROM tree t, LATERAL JSON_TABLE(t.plot_id, '$' AS json_table_path_0 COLUMNS (
      i FOR ORDINALITY, NESTED PATH '$.n' AS json_table_path_1 COLUMNS (k jsonb PATH '$' WITHOUT WRAPPER KEEP QUOTES))) jt
  edges: [tree.plot_id > v.k TRANSFORMATION, tree.kg > v.z TRANSFORMATION, tree.id > v.z TRANSFORMATION, tree.id > v.o TRANSFORMATION,
    tree.kg > v.a AGGREGATION, tree.id > v.a WINDOW, tree.plot_id > v JOIN]
a directory may be written in a format:
  dialect: spark
  sql: |
    INSERT OVERWRITE DIRECTORY '/a' USING parquet SELECT kg FROM tree;
    INSERT OVERWRITE DIRECTORY USING csv OPTIONS (header = true, 'path' '/b') SELECT id FROM tree;
    INSERT INTO delta.`/c` SELECT id FROM plot;
  edges: [tree.kg > /a.kg IDENTITY, tree.id > /b.id IDENTITY, plot.id > /c.id IDENTITY]
REPLACE WHERE reads the target:
  dialect: databricks
  sql: INSERT INTO plot REPLACE WHERE id > 1 SELECT id, kg FROM tree
  edges: [tree.id > plot.id IDENTITY, tree.kg > plot.is_open IDENTITY, plot.id > plot FILTER]
MERGE may evolve the schema and leave out columns:
  dialect: databricks
  sql: MERGE WITH SCHEMA EVOLUTION INTO plot p USING tree t ON p.id = t.plot_id WHEN NOT MATCHED THEN INSERT * EXCEPT (plot_id)
  edges: [tree.id > plot.id IDENTITY, tree.kg > plot.kg IDENTITY, plot.id > plot JOIN, tree.plot_id > plot JOIN]
MERGE may put a row into listed columns:
  dialect: bigquery
  sql: MERGE plot USING (SELECT kg, id FROM tree) ON FALSE WHEN NOT MATCHED THEN INSERT (is_open, id) ROW
  edges: [tree.kg > plot.is_open IDENTITY, tree.id > plot.id IDENTITY]
an unknown table takes the names of the select list:
  sql: INSERT INTO harvest SELECT id, kg * 2 AS doubled, plot_id + 1 FROM tree
  edges: [tree.id > harvest.id IDENTITY, tree.kg > harvest.doubled TRANSFORMATION,
    tree.id > harvest UNSPECIFIED, tree.kg > harvest UNSPECIFIED, tree.plot_id > harvest UNSPECIFIED]
  problems: [The columns of harvest are not known]
after USE a name is not sought in other schemas:
  dialect: snowflake
  sql: USE SCHEMA prod.sales; CREATE VIEW v AS SELECT total FROM orders
  edges: [PROD.SALES.ORDERS.TOTAL > PROD.SALES.V.TOTAL IDENTITY]
after USE a stored name may lack the database:
  dialect: snowflake
  sql: USE SCHEMA prod.shop; CREATE VIEW v AS SELECT total FROM orders
  edges: [shop.Orders.Total > PROD.SHOP.V.Total IDENTITY]
two tables that are spelled alike keep their quotes:
  dialect: postgres
  sql: CREATE VIEW v AS SELECT l.x, r.y FROM "barn.north".hay l, barn."north.hay" r
  edges: ['"barn.north".hay.x > v.x IDENTITY', 'barn."north.hay".y > v.y IDENTITY']
a dotted part that is like no other loses its quotes:
  dialect: postgres
  sql: CREATE VIEW v AS SELECT x FROM "barn.north".hay
  edges: [barn.north.hay.x > v.x IDENTITY]
where quotes may hold a whole name, two cuts of it are a problem:
  dialect: hive
  sql: CREATE VIEW v AS SELECT l.x, r.y FROM `barn.hay` l, barn.hay r
  edges: [barn.hay.x > v.x IDENTITY, barn.hay.y > v.y IDENTITY]
  problems: [are both stored as barn.hay]
the fields of a nested array are not columns of its table:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT (SELECT value FROM e.params WHERE key = 'page') AS page FROM events e
  edges: [events.params > v.page TRANSFORMATION, events.params > v FILTER JOIN]
a name that no table has is a field of an array's elements:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT label FROM tree, UNNEST(kg) AS part
  edges: [tree.kg > v.label TRANSFORMATION, tree.kg > v JOIN]
a star over a struct with unknown fields is a problem:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT part.* FROM tree, UNNEST(kg) AS part
  edges: [tree.kg > v JOIN UNSPECIFIED]
  problems: [The columns of the struct part are not known]
a star may follow a table's whole name:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT `shop.Orders`.* FROM `shop.Orders`
  edges: [shop.Orders.Total > v.Total IDENTITY]
legacy SQL names tables in brackets:
  dialect: bigquery
  sql: CREATE VIEW v AS SELECT h.page FROM TABLE_DATE_RANGE([p:d.hits_], 1, 2) h JOIN EACH [shop.Orders] ON Total = h.n
  edges: ["p.d.hits_*.page > v.page IDENTITY", "p.d.hits_*.n > v JOIN", shop.Orders.Total > v JOIN]
a join may use a lateral view before it:
  dialect: hive
  sql: CREATE VIEW v AS SELECT is_open FROM tree LATERAL VIEW explode(kg) z AS e JOIN plot p ON p.id = e
  edges: [plot.is_open > v.is_open IDENTITY, tree.kg > v JOIN, plot.id > v JOIN]
a stage's path and format are no tables:
  dialect: snowflake
  sql: CREATE VIEW v AS SELECT metadata$filename AS f FROM @dock/tree (FILE_FORMAT => d.s.plot)
  edges: ["@dock/tree > V"]
the key of an object may be a column:
  dialect: snowflake
  sql: CREATE VIEW v AS SELECT OBJECT_CONSTRUCT(id, kg) AS o FROM tree
  edges: [tree.id > V.O TRANSFORMATION, tree.kg > V.O TRANSFORMATION]
the unit of date_trunc may be a column:
  dialect: postgres
  sql: CREATE VIEW v AS SELECT date_trunc(period, seen) AS d FROM raw
  edges: [raw.period > v.d TRANSFORMATION, raw.seen > v.d TRANSFORMATION]
a window that nothing uses names its columns:
  sql: CREATE VIEW v AS SELECT kg FROM tree WINDOW w AS (ORDER BY id)
  edges: [tree.kg > v.kg IDENTITY]
  references: [tree.id > v]
every argument of a date function is read:
  dialect: postgres
  sql: CREATE VIEW v AS SELECT date_bin('1 day', seen, opened) AS d FROM raw
  edges: [raw.opened > v.d TRANSFORMATION, raw.seen > v.d TRANSFORMATION]
a struct's field may be named without AS:
  dialect: spark
  sql: CREATE VIEW v AS SELECT last.* FROM (SELECT max_by(struct(kg weight), id) AS last FROM tree)
  edges: [tree.kg > v.weight AGGREGATION, tree.id > v.weight CONDITIONAL]
a chain of methods reads the column that it starts with:
  dialect: duckdb
  sql: CREATE VIEW v AS SELECT kg.abs().round(id) AS kg FROM tree
  edges: [tree.kg > v.kg TRANSFORMATION, tree.id > v.kg TRANSFORMATION]
