"""The tables of query history."""
