-- Subscriptions hear of changes on the channel that has the schema's name: see store/events.py.
-- PostgreSQL sends a notification only on commit, and equal ones of a transaction only once.

CREATE FUNCTION announce_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify(TG_TABLE_SCHEMA, concat_ws(' ', 'version', NEW.dataset_id, NEW.id));
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT ON version FOR EACH ROW EXECUTE FUNCTION announce_version();

CREATE FUNCTION announce_derivation() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify(TG_TABLE_SCHEMA, concat_ws(' ', 'derivation', NEW.target_id, NEW.target_id));
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT OR UPDATE OF valid_to, target_id ON derivation
    FOR EACH ROW EXECUTE FUNCTION announce_derivation();

CREATE FUNCTION announce_edge() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify(TG_TABLE_SCHEMA, concat_ws(' ', 'edge', NEW.source_id, NEW.target_id));
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT OR UPDATE OF valid_to, source_id ON edge
    FOR EACH ROW WHEN (NEW.leads_down) EXECUTE FUNCTION announce_edge();

CREATE FUNCTION announce_projection() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify(TG_TABLE_SCHEMA, concat_ws(' ', 'projection', NEW.asset_id, NEW.id));
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT ON run
    FOR EACH ROW WHEN (NEW.kind = 'PROJECTION') EXECUTE FUNCTION announce_projection();
