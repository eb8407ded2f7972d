"""The importer of query history."""
