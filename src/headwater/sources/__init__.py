"""Fetching rows from files, HTTP APIs, PostgreSQL databases and plug-ins."""
