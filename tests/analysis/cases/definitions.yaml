a stream shows its table's columns, also later ones:
  dialect: snowflake
  sql: |
    CREATE TABLE dip (l int); CREATE STREAM fresh ON TABLE dip APPEND_ONLY = TRUE; ALTER TABLE dip ADD COLUMN fat int;
    INSERT INTO milk (f) SELECT fat FROM fresh WHERE metadata$action = 'INSERT'
  edges:
    - DIP.L > FRESH.L IDENTITY
    - DIP.FAT > FRESH.FAT IDENTITY
    - FRESH.FAT > MILK.F IDENTITY
    - FRESH.METADATA$ACTION > MILK FILTER
a synonym is read and written, above its table:
  dialect: tsql
  sql: |
    CREATE SYNONYM cows FOR core.herd
    CREATE TABLE core.herd (kg int)
    INSERT INTO cows SELECT kg FROM tree
  edges: [core.herd.kg > cows.kg IDENTITY, cows.kg > core.herd.kg IDENTITY, tree.kg > cows.kg IDENTITY]
what was written to a dropped synonym has reached its table:
  dialect: tsql
  sql: CREATE TABLE herd (kg int); CREATE SYNONYM cows FOR herd; INSERT INTO cows SELECT kg FROM tree; DROP SYNONYM cows
  edges: [herd.kg > herd.kg IDENTITY, tree.kg > herd.kg IDENTITY]
a partition and its table hold the same rows:
  sql: |
    CREATE TABLE loaf (g int) PARTITION BY RANGE (g); CREATE TABLE gone PARTITION OF loaf DEFAULT; DROP TABLE gone;
    CREATE TABLE light PARTITION OF loaf FOR VALUES FROM (0) TO (9)
  edges: [loaf.g > light.g IDENTITY, light.g > loaf.g IDENTITY]
an attached partition:
  sql: |
    CREATE TABLE loaf (g int) PARTITION BY LIST (g); CREATE TABLE one (g int);
    ALTER TABLE ONLY loaf ATTACH PARTITION one FOR VALUES IN (1)
  edges: [loaf.g > one.g IDENTITY, one.g > loaf.g IDENTITY]
a parent shows the rows of a table that inherits from it:
  sql: CREATE TABLE a (x int); CREATE TABLE b (y int) INHERITS (a); ALTER TABLE a ADD z int
  edges: [b.x > a.x IDENTITY, b.z > a.z IDENTITY]
  references: [a.x > b, a.z > b]
a new type may be computed from other columns:
  sql: ALTER TABLE tree ALTER kg TYPE numeric USING kg::numeric, ALTER COLUMN id TYPE text USING plot_id::text
  edges: [tree.plot_id > tree.id TRANSFORMATION]
a switched partition:
  dialect: tsql
  sql: CREATE TABLE a (d date); CREATE TABLE b (d date); ALTER TABLE a SWITCH PARTITION 3 TO b PARTITION 3
  edges: [a.d > b.d IDENTITY]
an exchanged partition:
  dialect: oracle
  sql: |
    CREATE TABLE a (x NUMBER) TABLESPACE tree; CREATE TABLE b (y NUMBER);
    ALTER TABLE a EXCHANGE PARTITION p1 WITH TABLE b WITHOUT VALIDATION
  edges: [A.X > B.Y IDENTITY, B.Y > A.X IDENTITY]
appended rows:
  dialect: redshift
  sql: ALTER TABLE tree APPEND FROM plot FILLTARGET IGNOREEXTRA
  edges: [plot.id > tree.id IDENTITY]
partitions that ClickHouse copies and moves:
  dialect: clickhouse
  sql: |
    CREATE TABLE a (x Int8) ENGINE = Log; CREATE TABLE b AS a; CREATE TABLE c AS a; CREATE TABLE d AS a;
    ALTER TABLE b REPLACE PARTITION 1 FROM a; ALTER TABLE b MOVE PARTITION 1 TO TABLE c;
    ALTER TABLE d ATTACH PARTITION 1 FROM c
  edges: [a.x > b.x IDENTITY, b.x > c.x IDENTITY, c.x > d.x IDENTITY]
ClickHouse's mutations:
  dialect: clickhouse
  sql: ALTER TABLE tree ON CLUSTER c UPDATE kg = id / 10, id = 1 WHERE plot_id = 4; ALTER TABLE plot DELETE WHERE is_open
  edges: [tree.id > tree.kg TRANSFORMATION, tree.plot_id > tree FILTER, plot.is_open > plot FILTER]
exchanged tables:
  dialect: clickhouse
  sql: CREATE TABLE x (a Int8) ENGINE = Log; CREATE TABLE y ENGINE = Log AS SELECT kg AS a FROM tree; EXCHANGE TABLES x AND y
  edges: [tree.kg > x.a IDENTITY]
a dictionary is filled from its source:
  dialect: clickhouse
  sql: |
    CREATE DICTIONARY a (id UInt64, g Int32 EXPRESSION kg * 1000) PRIMARY KEY id
      SOURCE(CLICKHOUSE(TABLE 'tree' WHERE 'plot_id = 1')) LAYOUT(HASHED()) LIFETIME(300);
    CREATE DICTIONARY b (no UInt64) PRIMARY KEY no SOURCE(CLICKHOUSE(QUERY 'SELECT id FROM plot')) LAYOUT(FLAT()) LIFETIME(0)
  edges: [tree.id > a.id IDENTITY, tree.kg > a.g TRANSFORMATION, tree.plot_id > a FILTER, plot.id > b.no IDENTITY]
Distributed and Buffer tables are read and written:
  dialect: clickhouse
  sql: |
    CREATE TABLE f.tap (ml UInt32) ENGINE = Log;
    CREATE TABLE f.taps ON CLUSTER '{cluster}' AS f.tap ENGINE = Distributed('c', 'f', 'tap', rand());
    CREATE TABLE f.held AS f.tap ENGINE = Buffer(currentDatabase(), tap, 16, 10, 100, 1, 9, 1, 9)
  edges:
    - f.tap.ml > f.taps.ml IDENTITY
    - f.taps.ml > f.tap.ml IDENTITY
    - f.tap.ml > f.held.ml IDENTITY
    - f.held.ml > f.tap.ml IDENTITY
a Merge table shows the tables that match:
  dialect: clickhouse
  sql: |
    CREATE TABLE f.tap_1 (ml UInt32) ENGINE = Log; CREATE TABLE f.vat (ml UInt32) ENGINE = Log;
    CREATE TABLE f.taps (ml UInt32) ENGINE = Merge(f, '^tap_'); CREATE TABLE f.tap_2 (ml UInt32) ENGINE = Log
  edges: [f.tap_1.ml > f.taps.ml IDENTITY, f.tap_2.ml > f.taps.ml IDENTITY]
a history table keeps old rows:
  dialect: tsql
  sql: |
    CREATE TABLE e (till datetime2 GENERATED ALWAYS AS ROW END, id int)
    WITH (SYSTEM_VERSIONING = ON (HISTORY_TABLE = dbo.old))
  edges: [e.id > dbo.old.id IDENTITY, e.till > dbo.old.till IDENTITY]
applied changes:
  dialect: databricks
  sql: |
    CREATE TABLE feed (id INT, ts TIMESTAMP, op STRING); CREATE OR REFRESH STREAMING TABLE ram;
    APPLY CHANGES INTO ram FROM STREAM(feed) KEYS (id) APPLY AS DELETE WHEN op = "D" SEQUENCE BY ts
      COLUMNS * EXCEPT (op, ts) STORED AS SCD TYPE 2
  edges:
    - feed.id > ram.id IDENTITY
    - feed.id > ram JOIN
    - feed.op > ram FILTER
    - feed.ts > ram SORT
    - feed.ts > ram.__start_at TRANSFORMATION
    - feed.ts > ram.__end_at TRANSFORMATION
flows add up:
  dialect: databricks
  sql: |
    CREATE STREAMING TABLE ram; CREATE FLOW a AS INSERT INTO ONCE ram BY NAME SELECT kg FROM tree;
    CREATE FLOW b AS AUTO CDC INTO ram FROM (SELECT id FROM plot) KEYS (id) SEQUENCE BY id
  edges: [tree.kg > ram.kg IDENTITY, plot.id > ram.id IDENTITY, plot.id > ram JOIN SORT]
an expectation drops rows:
  dialect: databricks
  sql: |
    CREATE TEMPORARY LIVE VIEW v (CONSTRAINT ok EXPECT (w > 0) ON VIOLATION DROP ROW) COMMENT "x" AS SELECT kg AS w FROM tree
  edges: [tree.kg > v.w IDENTITY, tree.kg > v FILTER]
a view over files:
  dialect: spark
  sql: CREATE TEMPORARY VIEW fresh USING json OPTIONS (path '/drop'); CREATE TABLE loaded AS SELECT kg FROM fresh
  edges: [/drop.kg > loaded.kg IDENTITY]
a copy from a query reads its stage:
  dialect: snowflake
  sql: COPY INTO tree (id, kg) FROM (SELECT $1, to_date($2, 'DD.MM.YYYY') FROM @dock (FILE_FORMAT => 'x') t)
  edges: ["@dock > tree"]
a pipe runs its copy:
  dialect: snowflake
  sql: CREATE PIPE intake AUTO_INGEST = TRUE AS COPY INTO plot FROM @db.s.coop/eggs/ FILE_FORMAT = (TYPE = 'JSON')
  edges: ["@db.s.coop/eggs > plot"]
a path starts no comment:
  dialect: snowflake
  sql: PUT file:///tmp/*.csv @dock; GET @%tree file:///tmp/; CREATE TABLE z AS SELECT kg FROM tree /* heavy */
  edges: [tree.kg > Z.kg IDENTITY]
a semantic view:
  dialect: snowflake
  sql: |
    CREATE SEMANTIC VIEW sv TABLES (t AS tree WITH SYNONYMS ('x'), plot PRIMARY KEY (id))
      RELATIONSHIPS (r AS t (plot_id) REFERENCES plot) DIMENSIONS (plot.open AS plot.is_open COMMENT = 'x')
      METRICS (half AS t.total / 2, t.total AS SUM(kg))
  edges:
    - plot.id > SV JOIN
    - tree.plot_id > SV JOIN
    - plot.is_open > SV.OPEN IDENTITY
    - tree.kg > SV.TOTAL AGGREGATION
    - tree.kg > SV.HALF AGGREGATION
a metric view:
  dialect: databricks
  sql: |
    CREATE VIEW m WITH METRICS LANGUAGE YAML AS $$
    source: tree
    joins: [{name: p, source: plot, on: source.plot_id = p.id}]
    dimensions: [{name: open, expr: p.is_open}]
    measures: [{name: total, expr: SUM(kg)}]
    $$
  edges: [plot.id > m JOIN, tree.plot_id > m JOIN, plot.is_open > m.open IDENTITY, tree.kg > m.total AGGREGATION]
an alert is a pipeline:
  dialect: snowflake
  sql: CREATE ALERT a SCHEDULE = '1 minute' IF (EXISTS (SELECT 1 FROM tree WHERE kg > 2)) THEN INSERT INTO log (n) SELECT id FROM plot
  edges: [tree.kg > A FILTER, tree.kg > LOG FILTER, plot.id > LOG.N IDENTITY]
BigQuery exports, loads and snapshots:
  dialect: bigquery
  sql: |
    EXPORT DATA OPTIONS (uri = 'gs://b/out', format = 'CSV') AS SELECT kg FROM tree;
    LOAD DATA OVERWRITE d.t (a INT64) PARTITION BY a FROM FILES (format = 'CSV', uris = ['gs://b/one', 'gs://b/two']);
    CREATE SNAPSHOT TABLE d.snap CLONE d.t FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP()
  edges: [tree.kg > out.kg IDENTITY, one > d.t, two > d.t, d.t.a > d.snap.a IDENTITY]
a model reads every column of its query:
  dialect: bigquery
  sql: CREATE OR REPLACE MODEL d.m OPTIONS (model_type = 'linear_reg', input_label_cols = ['id']) AS SELECT kg, id FROM tree
  edges: [tree.id > d.m UNSPECIFIED, tree.kg > d.m UNSPECIFIED]
a forecast reads every column of its input:
  dialect: snowflake
  sql: |
    CREATE SNOWFLAKE.ML.FORECAST a (INPUT_DATA => SYSTEM$REFERENCE('TABLE', 'plot'), TARGET_COLNAME => 'id');
    CREATE SNOWFLAKE.ML.ANOMALY_DETECTION b (INPUT_DATA => TABLE(SELECT kg FROM tree), TARGET_COLNAME => 'kg');
    CREATE SNOWFLAKE.ML.CLASSIFICATION c (INPUT_DATA => SYSTEM$QUERY_REFERENCE('SELECT id FROM tree'))
  edges: [plot.id > A UNSPECIFIED, plot.is_open > A UNSPECIFIED, tree.kg > B UNSPECIFIED, tree.id > C UNSPECIFIED]
a cloned schema:
  dialect: snowflake
  sql: CREATE TABLE p.s.a (x int); USE DATABASE p; CREATE SCHEMA dev CLONE s
  edges: [P.S.A.X > P.DEV.A.X IDENTITY]
swapped schemas:
  dialect: snowflake
  sql: CREATE TABLE p.fresh.a AS SELECT kg FROM tree; ALTER SCHEMA p.fresh SWAP WITH p.live
  edges: [tree.kg > P.LIVE.A.kg IDENTITY]
a schema that holds its definitions:
  sql: CREATE SCHEMA h CREATE TABLE f (t text) CREATE VIEW w AS SELECT t FROM f GRANT SELECT ON w TO public
  edges: [h.f.t > h.w.t IDENTITY]
an undropped table keeps its lineage:
  dialect: snowflake
  sql: CREATE TABLE k AS SELECT kg FROM tree; DROP TABLE k; UNDROP TABLE k
  edges: [tree.kg > K.kg IDENTITY]
only EXPLAIN ANALYZE runs its statement:
  sql: EXPLAIN (ANALYZE, BUFFERS) INSERT INTO a (x) SELECT kg FROM tree; EXPLAIN INSERT INTO b (x) SELECT kg FROM tree
  edges: [tree.kg > a.x IDENTITY]
a routine's keyword in another object opens no body:
  dialect: snowflake
  sql: CREATE APPLICATION PACKAGE p; CREATE SCHEMA task; CREATE EVENT TABLE e; CREATE TABLE z AS SELECT kg FROM tree
  edges: [tree.kg > Z.kg IDENTITY]
an external table's query also fills its files:
  dialect: tsql
  sql: CREATE EXTERNAL TABLE e WITH (LOCATION = '/out', DATA_SOURCE = lake) AS SELECT kg FROM tree
  edges: [tree.kg > e.kg IDENTITY, tree.kg > /out.kg IDENTITY]
an added column may be called like another part of a table:
  dialect: mysql
  sql: |
    CREATE TABLE t (part int); ALTER TABLE t ADD tag text, ADD feature int, DROP part;
    ALTER TABLE t ADD PARTITION (PARTITION p VALUES IN (1)); CREATE VIEW v AS SELECT * FROM t
  edges: [t.tag > v.tag IDENTITY, t.feature > v.feature IDENTITY]
a connector may read a known table:
  dialect: spark
  sql: CREATE TABLE j USING jdbc OPTIONS (url 'jdbc:postgresql:farm', dbtable 'plot')
  problems: [may show the rows of plot]
what is on no list is not understood:
  sql: |
    ALTER TABLE tree FROBNICATE plot;
    ALTER TABLE tree ADD COLUMN a int, FROBNICATE plot;
    DROP TABEL plot
  problems: [FROBNICATE, FROBNICATE, DROP TABEL]
a column that is moved takes other values by position:
  dialect: mysql
  sql: |
    CREATE TABLE crate (a int, b int); ALTER TABLE crate MODIFY b int FIRST, ADD c int AFTER b;
    INSERT INTO crate SELECT id, plot_id, kg FROM tree
  edges: [tree.id > crate.b IDENTITY, tree.plot_id > crate.c IDENTITY, tree.kg > crate.a IDENTITY]
