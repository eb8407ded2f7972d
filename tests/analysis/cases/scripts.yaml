an insert list matches by position:
  sql: INSERT INTO crate (width, height) SELECT height, width FROM box
  edges: [box.height > crate.width IDENTITY, box.width > crate.height IDENTITY]
an insert into unknown columns is a guess, with its problem:
  sql: INSERT INTO crate SELECT width FROM box
  edges: [box.width > crate UNSPECIFIED, box.width > crate.width IDENTITY]
  problems: [columns of crate are not known]
temporary tables of one name stay apart:
  sql: |
    CREATE TEMP TABLE w AS SELECT kg FROM apples; INSERT INTO cider(kg) SELECT kg FROM w; DROP TABLE w;
    CREATE TEMP TABLE w AS SELECT * FROM pears; INSERT INTO perry(kg) SELECT kg FROM w; DROP TABLE w
  edges: [apples.kg > cider.kg IDENTITY, pears.kg > perry.kg IDENTITY]
a redefined view replaces:
  sql: CREATE VIEW v AS SELECT kg, id FROM tree; CREATE OR REPLACE VIEW v AS SELECT kg FROM tree
  edges: [tree.kg > v.kg IDENTITY]
an update keeps its own edges:
  sql: UPDATE a SET total = total + tip
  edges: [a.total > a.total TRANSFORMATION, a.tip > a.total TRANSFORMATION]
views above their inputs:
  sql: CREATE VIEW c AS SELECT * FROM b; CREATE VIEW b AS SELECT * FROM a; CREATE TABLE a (x int)
  edges: [a.x > b.x IDENTITY, b.x > c.x IDENTITY]
the swap idiom ends at the final name:
  sql: |
    CREATE TABLE plot_new AS SELECT id FROM tree;
    ALTER TABLE plot RENAME TO plot_old; ALTER TABLE plot_new RENAME TO plot; DROP TABLE plot_old
  edges: [tree.id > plot.id IDENTITY]
only the net drops and renames count:
  sql: DROP TABLE tree; CREATE TABLE tree (x int); DROP VIEW gone; ALTER TABLE plot RENAME TO p; ALTER TABLE p RENAME TO q
  drops: [gone]
  renames: [[plot, q]]
a renamed column carries its edges:
  sql: CREATE TABLE t AS SELECT kg, id FROM tree; ALTER TABLE t RENAME kg TO w; ALTER TABLE t DROP COLUMN id
  edges: [tree.kg > t.w IDENTITY]
bad SQL keeps its tables and the rest:
  sql: INSERT INTO t SELECT ((( FROM tree; SELEC 1 2; CREATE VIEW v AS SELECT kg FROM tree
  edges: [tree > t, tree.kg > v.kg IDENTITY]
  problems: [Cannot parse, Cannot parse]
pg_dump output:
  sql: |
    \restrict abc
    SET client_encoding = 'UTF8';
    SELECT pg_catalog.set_config('search_path', '', false);
    CREATE TABLE public.a (id integer NOT NULL, twice integer GENERATED ALWAYS AS ((id * 2)) STORED);
    ALTER TABLE public.a OWNER TO me;
    CREATE SEQUENCE public.s AS integer START WITH 1;
    COPY public.a (id) FROM stdin;
    it's; data
    \.
    CREATE MATERIALIZED VIEW public.m AS SELECT id FROM public.a WITH NO DATA;
    ALTER TABLE ONLY public.a ADD CONSTRAINT k PRIMARY KEY (id);
    CREATE INDEX i ON public.a USING btree (id);
  edges: [public.a.id > public.a.twice TRANSFORMATION, public.a.id > public.m.id IDENTITY]
USE sets where names go:
  dialect: snowflake
  sql: USE DATABASE d; USE SCHEMA s; CREATE TABLE t AS SELECT a FROM o.u
  edges: [D.O.U.A > D.S.T.A IDENTITY]
an external table reads its location:
  dialect: spark
  sql: CREATE EXTERNAL TABLE t (a INT, s STRUCT<x INT, y INT>) STORED AS PARQUET LOCATION 's3a://barn/hay/'
  edges: [hay > t]
a static partition takes no value:
  dialect: hive
  sql: CREATE TABLE t (a INT) PARTITIONED BY (d STRING); INSERT OVERWRITE TABLE t PARTITION (d='1') SELECT kg FROM tree
  edges: [tree.kg > t.a IDENTITY]
MySQL updates a joined table:
  dialect: mysql
  sql: UPDATE tree t JOIN plot p ON p.id = t.plot_id SET is_open = kg; REPLACE INTO r (a) SELECT kg FROM tree
  edges: [tree.kg > plot.is_open IDENTITY, plot.id > plot JOIN, tree.plot_id > plot JOIN, tree.kg > r.a IDENTITY]
T-SQL updates and deletes through an alias:
  dialect: tsql
  sql: UPDATE t SET kg += p.id FROM tree t, plot p DELETE x FROM box x WHERE x.old = 1
  edges: [plot.id > tree.kg TRANSFORMATION, tree.kg > tree.kg TRANSFORMATION, box.old > box FILTER]
T-SQL OUTPUT fills a second table:
  dialect: tsql
  sql: DELETE FROM tree OUTPUT deleted.kg INTO felled (weight) WHERE id = 1
  edges: [tree.kg > felled.weight IDENTITY, tree.id > felled FILTER, tree.id > tree FILTER]
rows move through a writable CTE:
  sql: WITH d AS (DELETE FROM tree WHERE id = 1 RETURNING kg) INSERT INTO felled (w) SELECT kg FROM d
  edges: [tree.kg > felled.w IDENTITY, tree.id > felled FILTER, tree.id > tree FILTER]
T-SQL updates through a CTE:
  dialect: tsql
  sql: WITH c AS (SELECT kg AS w, id FROM tree) UPDATE c SET w = id
  edges: [tree.id > tree.kg IDENTITY]
Redshift unloads a query:
  dialect: redshift
  sql: UNLOAD ('SELECT kg FROM tree') TO 's3://barn/hay' IAM_ROLE default
  edges: [tree.kg > hay.kg IDENTITY]
a quoted name is no temporary table where the dialect has no such marks:
  dialect: postgres
  sql: |
    CREATE VIEW "@sum" AS SELECT kg FROM tree; CREATE TABLE "#1" AS SELECT kg FROM "@sum"
  edges: [tree.kg > @sum.kg IDENTITY, "@sum.kg > #1.kg IDENTITY"]
