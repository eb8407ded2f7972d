-- What started a sync, who asked for it, and the credential that fetched its rows.
-- Earlier syncs keep a null trigger: the dataset's present credential says nothing about them.
ALTER TABLE run
    ADD trigger text,
    ADD principal_type text,
    ADD principal_name text,
    ADD credential_id bigint REFERENCES asset;
