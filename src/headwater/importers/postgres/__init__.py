"""The importer of PostgreSQL databases."""
