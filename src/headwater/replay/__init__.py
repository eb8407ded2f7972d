"""Replaying a dataset's SQL in DuckDB, in a process of its own. Only `process` runs in the server."""
