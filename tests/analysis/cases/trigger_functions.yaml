a trigger leaves the function of its own name alone:
  sql: |
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN INSERT INTO plot (id) VALUES (new.plot_id); RETURN NULL; END $$;
    DROP TRIGGER IF EXISTS f ON tree;
    CREATE TRIGGER f AFTER INSERT ON tree FOR EACH ROW EXECUTE FUNCTION f()
  edges: [tree.plot_id > plot.id IDENTITY, tree > tree.f, f > tree.f]
a transition table holds the rows of the trigger's table:
  sql: |
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN INSERT INTO plot (id) SELECT plot_id FROM planted; RETURN NULL; END $$;
    CREATE TRIGGER g AFTER UPDATE ON tree REFERENCING OLD TABLE felled NEW TABLE AS planted
    FOR EACH STATEMENT EXECUTE FUNCTION f()
  edges: [tree.plot_id > plot.id IDENTITY, tree > g, f > g]
a routine writes the table of its own schema:
  sql: |
    CREATE TABLE barn.bin (kg int);
    CREATE PROCEDURE barn.p() LANGUAGE sql AS 'INSERT INTO bin (kg) SELECT kg FROM tree'
  edges: [tree.kg > barn.bin.kg IDENTITY]
