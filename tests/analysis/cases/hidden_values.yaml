a column is selected into a variable of its name:
  dialect: postgres
  sql: |
    DO $$ DECLARE kg int; BEGIN SELECT kg INTO kg FROM basket; INSERT INTO o (a) VALUES (kg); END $$
  edges: [basket.kg > o.a IDENTITY]
oracle, an aggregate is selected into a variable of its column's name:
  dialect: oracle
  sql: |
    DECLARE kg NUMBER; BEGIN SELECT SUM(kg) INTO kg FROM basket WHERE id = 1; INSERT INTO o (a) VALUES (kg); END;
  edges: [BASKET.KG > O.A AGGREGATION, BASKET.ID > O FILTER]
oracle, a cursor's parameter is compared with the column of its name:
  dialect: oracle
  sql: |
    DECLARE CURSOR c (id NUMBER) IS SELECT kg FROM basket WHERE id = id;
    BEGIN FOR r IN c(1) LOOP INSERT INTO o (a) VALUES (r.kg); END LOOP; END;
  edges: [BASKET.KG > O.A IDENTITY, BASKET.ID > O FILTER]
oracle, a cursor's parameter may hide a column:
  dialect: oracle
  sql: |
    DECLARE CURSOR c (kg NUMBER, p_id NUMBER) IS SELECT kg + 1 AS n FROM basket WHERE id = p_id;
    BEGIN FOR r IN c(1, 2) LOOP INSERT INTO o (a) VALUES (r.n); END LOOP; END;
  edges: [BASKET.ID > O FILTER]
  problems: [could also be a column of BASKET]
mysql, a variable comes before a column:
  dialect: mysql
  sql: |
    CREATE PROCEDURE p() BEGIN DECLARE kg INT; SELECT kg INTO kg FROM basket; INSERT INTO o (a) VALUES (kg); END
  edges: [basket > o, basket > p]
an exception handler sees a value that is replaced later:
  dialect: postgres
  sql: |
    DO $$ DECLARE v int; BEGIN
      v := (SELECT kg FROM tree); v := (SELECT id FROM plot); INSERT INTO o (a) VALUES (v);
    EXCEPTION WHEN others THEN INSERT INTO failed (a) VALUES (v); END $$
  edges: [plot.id > o.a IDENTITY, plot.id > failed.a IDENTITY, tree.kg > failed.a IDENTITY]
tsql, CATCH sees a value that is replaced later:
  dialect: tsql
  sql: |
    DECLARE @v int = (SELECT kg FROM tree)
    BEGIN TRY SET @v = (SELECT id FROM plot) INSERT INTO o (a) VALUES (@v) END TRY
    BEGIN CATCH INSERT INTO failed (a) VALUES (@v) END CATCH
  edges: [plot.id > o.a IDENTITY, plot.id > failed.a IDENTITY, tree.kg > failed.a IDENTITY]
mysql, a handler sees what is assigned below it:
  dialect: mysql
  sql: |
    CREATE PROCEDURE p() BEGIN
      DECLARE v INT;
      DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN ROLLBACK; INSERT INTO failed (a) VALUES (v); END;
      SET v = (SELECT kg FROM tree); SET v = (SELECT id FROM plot); INSERT INTO o (a) VALUES (v);
    END
  edges: [plot.id > o.a IDENTITY, plot.id > failed.a IDENTITY, tree.kg > failed.a IDENTITY]
mysql, a call names the database of a function that was defined without it:
  dialect: mysql
  sql: |
    CREATE FUNCTION pounds(kg INT) RETURNS INT RETURN kg * 2;
    CREATE VIEW v AS SELECT sys.pounds(kg) AS lb FROM tree
  edges: [tree.kg > v.lb TRANSFORMATION, pounds > v]
an engine that is not known leaves a gap:
  dialect: clickhouse
  sql: CREATE TABLE far (kg Int32) ENGINE = JDBC('source', 'farm', 'tree')
  problems: [engine JDBC]
mysql, a key's columns and a column called like a keyword need no account:
  dialect: mysql
  sql: CREATE TABLE t (seen int DEFAULT 0, `default` int, KEY seen_idx (seen))
a query in parentheses is no list of columns:
  dialect: bigquery
  sql: CREATE TABLE t AS (SELECT 1 AS n UNION ALL SELECT 2 AS n)
bigquery, a variable that is only compared with needs no gap:
  dialect: bigquery
  sql: |
    DECLARE since STRING DEFAULT '2020-01-01';
    INSERT INTO o (a) SELECT kg FROM basket WHERE picked BETWEEN DATE(since) AND CAST(since AS DATE)
  edges: [basket.kg > o.a IDENTITY, basket.picked > o FILTER]
bigquery, a variable that is selected may hide a column:
  dialect: bigquery
  sql: |
    DECLARE kg INT64 DEFAULT 1; DECLARE rate INT64 DEFAULT 2;
    INSERT INTO o (a, b) SELECT kg, id * rate FROM basket
  edges: [basket.id > o.b TRANSFORMATION]
  problems: [variable kg could also be a column]
