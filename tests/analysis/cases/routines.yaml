PL/pgSQL with variables and loops:
  sql: |
    CREATE OR REPLACE PROCEDURE pick(least_kg int) LANGUAGE plpgsql AS $$
    DECLARE top int := 0; r record;
    BEGIN
      SELECT max(id) INTO top FROM plot;
      FOR r IN SELECT kg FROM tree WHERE kg > least_kg LOOP
        IF top > 0 THEN INSERT INTO basket (w, p) VALUES (r.kg, top); ELSE RAISE NOTICE 'none'; END IF;
      END LOOP;
      CALL tidy();
    EXCEPTION WHEN others THEN NULL;
    END $$;
    CREATE VIEW v AS SELECT kg FROM tree
  edges: [tree.kg > basket.w IDENTITY, plot.id > basket.p AGGREGATION, tree.kg > basket FILTER,
    plot.id > pick UNSPECIFIED, tree.kg > pick FILTER UNSPECIFIED, tidy > pick, tree.kg > v.kg IDENTITY]
a function is an input of the view that uses it:
  sql: |
    CREATE FUNCTION heavy() RETURNS int AS 'SELECT max(kg) FROM tree WHERE id <> ''1''' LANGUAGE sql;
    CREATE VIEW v AS SELECT heavy() AS h
  edges: [tree.kg > heavy UNSPECIFIED, tree.id > heavy FILTER, heavy > v,
    tree.kg > v.h AGGREGATION, tree.id > v FILTER]
a trigger function reads the table of its trigger:
  sql: |
    CREATE FUNCTION note() RETURNS trigger AS $$ BEGIN INSERT INTO log (w) VALUES (NEW.kg); RETURN NEW; END; $$ LANGUAGE plpgsql;
    CREATE TRIGGER watch AFTER UPDATE ON tree FOR EACH ROW EXECUTE FUNCTION note();
  edges: [tree.kg > log.w IDENTITY, note > watch, tree > watch]
dynamic SQL is reported:
  sql: CREATE PROCEDURE p(t text) LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'TRUNCATE ' || t; END $$
  problems: [built when the script runs]
T-SQL without semicolons:
  dialect: mssql
  sql: |
    CREATE OR ALTER PROC [dbo].[Load] @least int = 0 AS
    BEGIN
      SET NOCOUNT ON
      DECLARE @n int = 1, @t TABLE (w int)
      IF OBJECT_ID('tempdb..#w') IS NOT NULL DROP TABLE #w
      SELECT kg INTO #w FROM tree WITH (NOLOCK) WHERE id > @least
      BEGIN TRY
        INSERT INTO @t SELECT kg FROM #w
        INSERT INTO basket (w) SELECT CASE WHEN @n = 1 THEN w END FROM @t
      END TRY
      BEGIN CATCH THROW END CATCH
      EXEC dbo.tidy @n
    END
    GO
    CREATE VIEW v AS SELECT kg FROM tree
  edges: [tree.kg > basket.w TRANSFORMATION, tree.id > basket FILTER, dbo.tidy > dbo.load, tree.kg > v.kg IDENTITY]
MySQL with a delimiter:
  dialect: mysql
  sql: |
    DELIMITER $$
    CREATE DEFINER=`root`@`%` TRIGGER watch AFTER INSERT ON tree FOR EACH ROW
    BEGIN
      DECLARE w INT DEFAULT 0;
      SET w = NEW.kg * 2;
      INSERT INTO log (w) VALUES (w);
    END$$
    DELIMITER ;
    CREATE VIEW v AS SELECT kg FROM tree;
  edges: [tree.kg > log.w TRANSFORMATION, tree.kg > v.kg IDENTITY]
an Oracle package with a cursor:
  dialect: oracle
  sql: |
    CREATE OR REPLACE PACKAGE BODY farm AS
      PROCEDURE pick(n IN NUMBER) IS
        CURSOR c IS SELECT id, kg FROM tree;
        a NUMBER; b tree.kg%TYPE;
      BEGIN
        OPEN c; FETCH c INTO a, b;
        INSERT INTO basket (w) VALUES (b);
        tidy(n);
      END pick;
    END farm;
    /
  edges: [tree.kg > BASKET.W IDENTITY, tree.id > FARM.PICK UNSPECIFIED, tree.kg > FARM.PICK UNSPECIFIED, TIDY > FARM.PICK]
Snowflake scripting:
  dialect: snowflake
  sql: |
    CREATE PROCEDURE p(n INT) RETURNS INT LANGUAGE SQL EXECUTE AS CALLER AS $$
    BEGIN LET m := 2; INSERT INTO basket (w) SELECT kg * :m FROM tree; RETURN 1; END; $$;
    CREATE TASK nightly SCHEDULE = '60 minute' AS CALL p(1);
    CREATE FUNCTION js() RETURNS INT LANGUAGE JAVASCRIPT AS 'return 1';
  edges: [tree.kg > BASKET.W TRANSFORMATION, P > NIGHTLY]
  problems: [in javascript]
a BigQuery script:
  dialect: bigquery
  sql: |
    DECLARE top INT64 DEFAULT (SELECT max(id) FROM plot);
    IF top > 0 THEN CREATE TABLE d.t AS SELECT kg FROM tree WHERE id = top; END IF;
  edges: [tree.kg > d.t.kg IDENTITY, tree.id > d.t FILTER, plot.id > d.t FILTER]
a variable is replaced, except in a branch:
  sql: |
    DO $$ DECLARE v int; BEGIN
      SELECT x INTO v FROM a; SELECT x INTO v FROM b;
      IF true THEN SELECT x INTO v FROM c; END IF;
      INSERT INTO t (y) VALUES (v);
    END $$
  edges: [b.x > t.y IDENTITY, c.x > t.y IDENTITY]
an Oracle trigger sets a column of its row:
  dialect: oracle
  sql: "CREATE TRIGGER tr BEFORE INSERT ON tree FOR EACH ROW BEGIN :new.kg := :new.id * 2; END;"
  edges: [tree.id > tree.kg TRANSFORMATION]
a procedure's result fills a table:
  dialect: tsql
  sql: INSERT INTO z EXEC dbo.p 1
  edges: [dbo.p > z]
  problems: [procedure's result]
a table function's columns are not guessed:
  sql: CREATE VIEW v AS SELECT y FROM harvest(1)
  problems: [table function harvest]
PL/pgSQL assigns with a bare equals sign:
  sql: |
    CREATE FUNCTION f() RETURNS trigger AS $$ DECLARE n int; BEGIN n = NEW.id; NEW.kg = n * 2; END $$ LANGUAGE plpgsql;
    CREATE TRIGGER tr BEFORE INSERT ON tree FOR EACH ROW EXECUTE FUNCTION f();
  edges: [tree.id > tree.kg TRANSFORMATION, f > tr, tree > tr]
a table or column may be called language:
  dialect: mysql
  sql: |
    CREATE TRIGGER tr AFTER INSERT ON language FOR EACH ROW INSERT INTO log (id) VALUES (NEW.id);
    CREATE PROCEDURE p() INSERT INTO log (name) SELECT language FROM film;
  edges: [language.id > log.id IDENTITY, film.language > log.name IDENTITY]
a loop follows a query in a string:
  sql: DO $$ BEGIN FOR r IN EXECUTE 'SELECT kg, id FROM tree' LOOP INSERT INTO t (y) VALUES (r.kg); END LOOP; END $$
  edges: [tree.kg > t.y IDENTITY]
BULK COLLECT fills a variable:
  dialect: oracle
  sql: CREATE PROCEDURE p IS v weights; BEGIN SELECT kg BULK COLLECT INTO v FROM tree; INSERT INTO t (y) VALUES (v); END;
  edges: [tree.kg > T.Y IDENTITY, tree.kg > P UNSPECIFIED]
MySQL sets variables and options in one statement:
  dialect: mysql
  sql: SET @old = @@UNIQUE_CHECKS, UNIQUE_CHECKS = 0, @top = (SELECT max(kg) FROM tree); INSERT INTO t (y) SELECT @top
  edges: [tree.kg > t.y AGGREGATION]
a T-SQL trigger asks which columns were updated:
  dialect: tsql
  sql: |
    CREATE TRIGGER tr ON tree AFTER UPDATE AS
    IF NOT UPDATE(id) OR UPDATE([kg]) INSERT log WITH (TABLOCK) (kg) SELECT kg FROM inserted
  edges: [tree.kg > log.kg IDENTITY]
a T-SQL function returns its table variable:
  dialect: tsql
  sql: CREATE FUNCTION f() RETURNS @r TABLE (kg int) AS BEGIN INSERT INTO @r SELECT kg FROM tree; RETURN; END
  edges: [tree.kg > f UNSPECIFIED]
a SQL Server setup script without semicolons:
  dialect: tsql
  sql: |
    :setvar Folder "C:\Data\"
    CREATE PARTITION FUNCTION years (int) AS RANGE RIGHT FOR VALUES (2024)
    ALTER TABLE plot DROP CONSTRAINT IF EXISTS pk
    DROP INDEX IF EXISTS ix ON plot
    BULK INSERT plot FROM '/data/plots.csv' WITH (CODEPAGE = '65001')
  edges: [/data/plots.csv > plot]
