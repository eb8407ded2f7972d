an unused column of a CTE or subquery is a reference:
  sql: CREATE TABLE v AS WITH c AS (SELECT id, kg FROM tree) SELECT id FROM (SELECT c.id, p.is_open FROM c, plot p) q
  edges: [tree.id > v.id IDENTITY, plot > v]
  references: [tree.kg > v, plot.is_open > v]
a CTE that nothing uses names its table:
  sql: CREATE TABLE v AS WITH c AS (SELECT is_open FROM plot) SELECT id FROM tree
  edges: [tree.id > v.id IDENTITY]
  references: [plot > v, plot.is_open > v]
a star is fixed in a PostgreSQL view:
  sql: CREATE VIEW v AS SELECT id FROM tree WHERE EXISTS (SELECT * FROM plot)
  edges: [tree.id > v.id IDENTITY, plot > v]
  references: [plot.id > v, plot.is_open > v]
a star is not fixed in a table that is built from a query:
  sql: CREATE TABLE v AS WITH c AS (SELECT * FROM tree) SELECT id FROM c
  edges: [tree.id > v.id IDENTITY]
  references: []
a star is not fixed in a BigQuery view, but its EXCEPT names a column:
  dialect: bigquery
  sql: CREATE VIEW v AS WITH c AS (SELECT * EXCEPT (kg) FROM tree) SELECT id FROM c
  edges: [tree.id > v.id IDENTITY]
  references: [tree.kg > v]
the arms of a UNION need all their columns:
  sql: CREATE TABLE v AS SELECT id FROM (SELECT * FROM plot UNION ALL SELECT id, true FROM tree) q
  edges: [plot.id > v.id IDENTITY, tree.id > v.id IDENTITY]
  references: [plot.is_open > v]
what a temporary table names is needed by what is made from it:
  sql: |
    CREATE TEMP TABLE stage AS SELECT id, kg FROM tree;
    CREATE TABLE v AS SELECT id FROM stage
  edges: [tree.id > v.id IDENTITY]
  references: [tree.kg > v]
a reference follows a renamed column:
  sql: |
    CREATE TABLE v AS SELECT id FROM (SELECT id, kg FROM tree) q;
    ALTER TABLE tree RENAME COLUMN kg TO weight
  edges: [tree.id > v.id IDENTITY]
  references: [tree.weight > v]
a routine needs the columns that it writes, and those that it takes types from:
  sql: |
    CREATE PROCEDURE p() LANGUAGE plpgsql AS $$
    DECLARE w tree.kg%TYPE;
    BEGIN INSERT INTO plot (is_open) VALUES (true); END $$
  references: [tree.kg > p, plot > p, plot.is_open > p]
a trigger function may stand between its table and its trigger:
  sql: |
    CREATE TABLE bin (a int, b int);
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.a := new.b; RETURN new; END $$;
    CREATE TRIGGER g BEFORE UPDATE ON bin FOR EACH ROW EXECUTE FUNCTION f()
  edges: [bin.b > bin.a IDENTITY, bin > g, f > g]
a field of a row variable names its table's column:
  sql: CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ DECLARE r tree%ROWTYPE; BEGIN r.kg := 1; END $$
  references: [tree > p, tree.kg > p]
