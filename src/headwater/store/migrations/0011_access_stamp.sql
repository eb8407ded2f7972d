-- One row, which takes a new value in every transaction that changes who holds what. While it stays the same,
-- a server's memory of a token's holder is right. It is random, so that no restored backup brings a value
-- back with another meaning.
CREATE TABLE access_stamp (stamp uuid NOT NULL);
INSERT INTO access_stamp VALUES (gen_random_uuid());

CREATE FUNCTION stamp_access() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- Once is enough, however many rows changed.
    IF current_setting('headwater.stamped', true) IS DISTINCT FROM TG_TABLE_SCHEMA THEN
        PERFORM set_config('headwater.stamped', TG_TABLE_SCHEMA, true);
        EXECUTE format('UPDATE %I.access_stamp SET stamp = gen_random_uuid()', TG_TABLE_SCHEMA);
    END IF;
    RETURN NULL;
END $$;

-- Deferred, so that the row is locked only while committing, and a revocation never waits for a long `apply`.
CREATE CONSTRAINT TRIGGER stamp AFTER INSERT OR UPDATE OR DELETE ON token
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION stamp_access();
CREATE CONSTRAINT TRIGGER stamp AFTER INSERT OR UPDATE OR DELETE ON membership
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION stamp_access();
CREATE CONSTRAINT TRIGGER stamp_new AFTER INSERT OR UPDATE ON definition
    INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.section IN ('groups', 'principals')) EXECUTE FUNCTION stamp_access();
CREATE CONSTRAINT TRIGGER stamp_old AFTER UPDATE OR DELETE ON definition
    INITIALLY DEFERRED FOR EACH ROW WHEN (OLD.section IN ('groups', 'principals')) EXECUTE FUNCTION stamp_access();

CREATE TRIGGER stamp_emptied AFTER TRUNCATE ON token EXECUTE FUNCTION stamp_access();
CREATE TRIGGER stamp_emptied AFTER TRUNCATE ON membership EXECUTE FUNCTION stamp_access();
CREATE TRIGGER stamp_emptied AFTER TRUNCATE ON definition EXECUTE FUNCTION stamp_access();
