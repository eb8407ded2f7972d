"""Fetching rows and catalogs from outside."""
