-- The dialect of an origin's SQL, where it has no script to say so, as for a dbt project.
CREATE TABLE origin_dialect (
    origin text COLLATE "C" PRIMARY KEY,
    dialect text NOT NULL
);
