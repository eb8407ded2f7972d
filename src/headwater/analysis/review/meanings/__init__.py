"""Reduces a query to digests that are equal for two queries only if their results are."""
