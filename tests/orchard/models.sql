CREATE VIEW staging.living AS
SELECT tag, kind, height_cm, planter, plot FROM raw.survey WHERE alive;

CREATE TABLE farm.trees AS
SELECT tag AS id, lower(kind) AS variety, height_cm / 100.0 AS height, planter, plot AS plot_id
FROM staging.living;
