-- What each overload of a stored routine does with values, as JSON. It is text, because jsonb refuses some of its names.
CREATE TABLE routine_summary (
    asset_id bigint NOT NULL,
    overload text NOT NULL,
    origin text NOT NULL,
    summary text NOT NULL
);
CREATE INDEX ON routine_summary (asset_id);
CREATE INDEX ON routine_summary USING hash (origin);

-- The last words of the names that a script calls, and the datasets that it writes through those calls.
ALTER TABLE script ADD calls text[] COLLATE "C" NOT NULL DEFAULT '{}', ADD call_targets bigint[] NOT NULL DEFAULT '{}';
CREATE INDEX ON script USING gin (calls);
