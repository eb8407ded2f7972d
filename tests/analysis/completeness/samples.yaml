# Statements for the handlers that no case in ../cases reaches, or that make no difference there.
bigquery:
  - CREATE VIEW v AS SELECT kg FROM EXTERNAL_OBJECT_TRANSFORM(TABLE tree, ['SIGNED_URL'])
clickhouse:
  - CREATE VIEW v AS SELECT kg FROM s3('s3://farm/trees.csv')
  - CREATE VIEW v AS SELECT kg FROM loop(tree)
  - CREATE TABLE t (kg Int32) ENGINE = Dictionary(tree)
  - ALTER TABLE v MODIFY QUERY SELECT kg FROM tree
  - ATTACH VIEW v AS SELECT kg FROM tree
  - RESTORE TABLE tree AS copy FROM Disk('d', 'a.zip')
duckdb:
  - CREATE VIEW v AS SELECT kg FROM query('SELECT kg FROM tree')
  - CREATE VIEW v AS SELECT kg FROM query_table('tree')
  - EXPORT DATABASE 'folder'
hive:
  - ALTER TABLE tree REPLACE COLUMNS (id int)
  - EXPORT TABLE tree TO '/out'
  - IMPORT TABLE tree FROM '/out'
mysql:
  - CREATE VIEW v AS SELECT kg FROM tree GROUP BY kg DESC
  - INSERT INTO o (a) SELECT kg FROM tree PROCEDURE ANALYSE(1, 2)
oracle:
  - CREATE VIEW v AS SELECT kg FROM tree AS OF PERIOD FOR grown DATE '2020-01-01'
  - CREATE VIEW v AS SELECT id FROM tree WHERE kg MEMBER OF plot_id
  - CREATE VIEW v AS SELECT id FROM tree WHERE kg IS NOT NAN
  - CREATE VIEW v AS SELECT id FROM tree WHERE kg MOD 2 = 0
  - CREATE VIEW v AS SELECT SET(kg) AS a FROM tree
  - CREATE VIEW v AS SELECT NEW crate(kg) AS a FROM tree
  - CREATE VIEW v AS SELECT $$plsql_line AS a, kg FROM tree
  - CREATE VIEW v AS SELECT kg FROM tree, TABLE(tree.kg) (+) t
  - CREATE VIEW v AS SELECT id FROM tree CONNECT BY PRIOR id = plot_id
  - CREATE VIEW v AS SELECT id, NVL(RUNNING SUM(kg), 0) AS a FROM tree GROUP BY id
  - INSERT INTO o (a) SELECT kg FROM tree FOR UPDATE WAIT seconds
  - CREATE TABLE t (a int); DROP TABLE t; FLASHBACK TABLE t TO BEFORE DROP
postgres:
  - ALTER TABLE tree SET SCHEMA farm
  - ALTER TABLE tree INHERIT plot
  - ALTER TABLE tree NO INHERIT plot
  - CREATE VIEW v AS SELECT id FROM tree GROUP BY id HAVING max(kg) > 1
  - INSERT INTO plot (id) SELECT plot_id FROM tree ON CONFLICT (id) DO UPDATE SET id = 0 WHERE plot.is_open
snowflake:
  - CREATE VIEW v AS SELECT error FROM TABLE(VALIDATE(tree, JOB_ID => '_last'))
  - ALTER TABLE tree SWAP WITH plot
  - CREATE VIEW v AS SELECT id FROM tree QUALIFY row_number() OVER (ORDER BY kg) = 1
  - CREATE CORTEX SEARCH SERVICE s ON kg WAREHOUSE = w TARGET_LAG = '1 hour' AS SELECT kg FROM tree
  - CREATE TABLE a.s.t (kg int); CREATE DATABASE b CLONE a
tsql:
  - SELECT kg INTO o FROM OPENQUERY(far, 'SELECT kg FROM tree')
  - WITH XMLNAMESPACES ('u' AS n), c AS (SELECT kg FROM tree) SELECT kg INTO o FROM c
  - SELECT name INTO o FROM ::fn_helpcollations()
  - SELECT kg INTO o FROM tree WITH (NOLOCK NOWAIT)
  - SELECT 0x AS a, kg INTO o FROM tree
  - SELECT kg * $2 AS a, $.5 AS b INTO o FROM tree
  - CREATE STATISTICS s ON tree (kg)
