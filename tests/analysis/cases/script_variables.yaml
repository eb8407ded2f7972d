hive variables in names:
  dialect: hive
  sql: |
    SET hivevar:zone=north;
    SET source=tree;
    CREATE TABLE ${hivevar:zone}.yield_${zone} AS SELECT kg FROM ${hiveconf:source};
  edges: [tree.kg > north.yield_north.kg IDENTITY]
a variable that is set again:
  dialect: spark
  sql: |
    SET t=tree;
    CREATE VIEW a AS SELECT id FROM ${t};
    SET t=plot;
    CREATE VIEW b AS SELECT id FROM ${t};
  edges: [tree.id > a.id IDENTITY, plot.id > b.id IDENTITY]
an unset variable before a known table:
  dialect: spark
  sql: CREATE VIEW v AS SELECT kg FROM ${catalog}.${env}_farm.tree WHERE id > ${low}
  edges: [tree.kg > v.kg IDENTITY, tree.id > v FILTER]
  problems: ["${catalog}.${env}_farm.tree stands for is only known when the script runs"]
an unset variable in a target stays as written:
  sql: CREATE TABLE ${schema}.heavy AS SELECT kg FROM tree
  edges: ["tree.kg > ${schema}.heavy.kg IDENTITY"]
  problems: [only known when the script runs]
an unset variable for a column:
  dialect: hive
  sql: CREATE VIEW v AS SELECT id, ${measure} AS m FROM tree
  edges: [tree.id > v.id IDENTITY]
  problems: [only known when the script runs]
sqlcmd variables:
  dialect: tsql
  sql: |
    :setvar Source "tree"
    :setvar Mart mart
    SELECT kg INTO [$(Mart)].dbo.heavy FROM $(Source)
  edges: [tree.kg > mart.dbo.heavy.kg IDENTITY]
sql*plus variables:
  dialect: oracle
  sql: |
    DEFINE owner = 'mart'
    CREATE VIEW &owner..heavy AS SELECT kg FROM tree WHERE id = &&1 AND 'R&D' <> 'x';
  edges: [tree.kg > MART.HEAVY.kg IDENTITY, tree.id > MART.HEAVY FILTER]
psql variables:
  sql: |
    \set source tree
    \set mart 'mart'
    CREATE VIEW :mart.heavy AS SELECT kg::int AS kg FROM :"source" WHERE id::text = :'wanted';
  edges: [tree.kg > mart.heavy.kg TRANSFORMATION, tree.id > mart.heavy FILTER]
snowsql commands and variables:
  dialect: snowflake
  sql: |
    !set variable_substitution=true
    !define source=tree
    CREATE VIEW &{source}_kg AS SELECT kg FROM &source;
  edges: [tree.kg > TREE_KG.kg IDENTITY]
snowflake identifier of a session variable:
  dialect: snowflake
  sql: |
    SET (mart, source) = ('mart', 'tree');
    SET goal = $mart || '.heavy';
    CREATE TABLE IDENTIFIER($goal) AS SELECT kg FROM TABLE($source);
  edges: [tree.kg > MART.HEAVY.kg IDENTITY]
a databricks notebook with widgets:
  dialect: databricks
  sql: |
    -- Databricks notebook source
    CREATE WIDGET TEXT mart DEFAULT "mart"

    -- COMMAND ----------

    -- MAGIC %md
    -- MAGIC Reads from tree

    -- COMMAND ----------

    CREATE VIEW IDENTIFIER(:mart || '.heavy') AS SELECT kg FROM IDENTIFIER('tree')

    -- COMMAND ----------

    -- MAGIC %sql
    -- MAGIC CREATE VIEW ${mart}.open AS SELECT id FROM plot
  edges: [tree.kg > mart.heavy.kg IDENTITY, plot.id > mart.open.id IDENTITY]
a notebook's cell in python that names a table:
  dialect: databricks
  sql: |
    -- MAGIC %python
    -- MAGIC print("hello")

    -- COMMAND ----------

    -- MAGIC %python
    -- MAGIC spark.table(f"{db}.tree").write.saveAsTable("copy")
  problems: ["This cell is in python, not SQL"]
sql*plus commands need no semicolon:
  dialect: oracle
  sql: |
    SET ECHO OFF
    COLUMN kg FORMAT 999 -
      HEADING 'Weight'
    PROMPT Don't stop
    @@other.sql
    CREATE VIEW a AS SELECT kg FROM tree;
    EXEC dbms_output.put_line('x')
    WHENEVER SQLERROR EXIT
    CREATE VIEW b AS SELECT id FROM plot
    /
    SHOW ERRORS
  edges: [tree.kg > A.kg IDENTITY, plot.id > B.id IDENTITY]
a dollar in a mysql name:
  dialect: mysql
  sql: |
    DELIMITER $$
    CREATE VIEW raw$trees AS SELECT kg FROM tree$$
    CREATE VIEW raw$plots AS SELECT id FROM plot$$
  edges: [tree.kg > raw$trees.kg IDENTITY, plot.id > raw$plots.id IDENTITY]
a statement on the line of a sql*plus command:
  dialect: oracle
  sql: SET DEFINE OFF; CREATE VIEW a AS SELECT kg FROM tree;
  edges: [tree.kg > A.kg IDENTITY]
a hive setting without a semicolon:
  dialect: hive
  sql: |
    SET hive.exec.parallel=true
    CREATE VIEW a AS SELECT kg FROM tree
  edges: [tree.kg > a.kg IDENTITY]
psql's copy and gexec:
  sql: |
    \copy tree (kg) FROM '/drop/trees.csv' CSV
    SELECT 'DROP TABLE ' || 'x' \gexec
    CREATE VIEW a AS SELECT id FROM plot;
  edges: [/drop/trees.csv > tree, plot.id > a.id IDENTITY]
  problems: [built when the script runs]
an unset variable never stands for the statement's own target:
  sql: CREATE VIEW mart.bush AS SELECT kg FROM ${source}.bush
  edges: ["${source}.bush.kg > mart.bush.kg IDENTITY"]
  problems: [only known when the script runs]
an unset variable for a list of columns:
  dialect: spark
  sql: |
    CREATE TABLE t (${columns}, batch int);
    CREATE VIEW v AS SELECT kg FROM t;
  edges: [t.kg > v.kg IDENTITY]
  problems: [only known when the script runs]
