SET search_path = public;
CREATE SCHEMA "Odd.One";
CREATE DOMAIN weight AS numeric CHECK (VALUE >= 0);
CREATE TABLE plot (id int PRIMARY KEY, name text, code text UNIQUE, is_open boolean, until date);
COMMENT ON TABLE plot IS 'Where trees stand.';
COMMENT ON COLUMN plot.is_open IS 'Whether pickers may enter.';
CREATE TABLE tree (
    id bigint PRIMARY KEY, plot_id int REFERENCES plot, plot_code text REFERENCES plot (code), kg weight,
    g numeric GENERATED ALWAYS AS (kg * 1000) STORED, notes jsonb, planted timestamptz
);
CREATE TABLE "Odd.One"."Crate ""A""" ("Row" text, "No." int, kg int, "KG" int, PRIMARY KEY ("Row", "No."));
CREATE TABLE label (
    id uuid PRIMARY KEY, n int, r text, UNIQUE (n, r),
    FOREIGN KEY (n, r) REFERENCES "Odd.One"."Crate ""A""" ("No.", "Row")
);
CREATE TABLE audit (tree_id bigint, kg numeric);
CREATE TABLE old_audit (why text) INHERITS (audit);
CREATE TABLE pick (day date, tree_id bigint REFERENCES tree, kg int, PRIMARY KEY (day, tree_id))
    PARTITION BY RANGE (day);
CREATE TABLE pick_2024 PARTITION OF pick FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');

CREATE VIEW ripe AS SELECT t.kg FROM tree t JOIN plot p ON p.id = t.plot_id WHERE p.is_open;
CREATE MATERIALIZED VIEW crop (total) AS SELECT sum(kg) FROM ripe;
CREATE VIEW "Odd.One"."select" AS SELECT KG AS a, "KG" AS "B b", 1 + 1 FROM "Odd.One"."Crate ""A""";

CREATE FUNCTION log_tree() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit VALUES (NEW.id, NEW.kg);
    RETURN NEW;
END $$;
CREATE TRIGGER logged AFTER INSERT OR UPDATE OF kg ON tree FOR EACH ROW EXECUTE FUNCTION log_tree();
CREATE PROCEDURE weigh(n int) LANGUAGE sql SET search_path = "Odd.One", public
    AS $$ INSERT INTO "Crate ""A""" (kg) SELECT kg FROM pick WHERE tree_id = n $$;
CREATE PROCEDURE weigh(n text) LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO "Odd.One"."Crate ""A""" ("KG") SELECT kg FROM ripe;
END;
CREATE PROCEDURE nightly() LANGUAGE plpgsql AS $$ BEGIN CALL weigh(1); END $$;
COMMENT ON PROCEDURE nightly IS 'Runs at two.';

-- Wrappers without a handler have the same catalog entries as the real ones, and never connect.
CREATE FOREIGN DATA WRAPPER postgres_fdw;
CREATE SERVER lab FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'Lab.example', dbname 'lab', password 'hunter2');
CREATE FOREIGN TABLE grade (tree_id bigint OPTIONS (column_name 'tree')) SERVER lab OPTIONS (table_name 'grades');
CREATE FOREIGN DATA WRAPPER file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE rain (mm int) SERVER files OPTIONS (filename '/data/rain.csv');

INSERT INTO plot VALUES (1, 'North', 'N', true, 'infinity'), (2, 'South', 'S', false, NULL);
INSERT INTO tree (id, plot_id, kg, notes, planted) VALUES (7, 1, 12.5, '{"graft": true}', '2020-03-01 12:00+01');
INSERT INTO "Odd.One"."Crate ""A""" VALUES ('a|b', 1, 2, 3);
INSERT INTO label VALUES ('00000000-0000-0000-0000-000000000001', 1, 'a|b');
INSERT INTO pick VALUES ('2024-09-01', 7, 4);
