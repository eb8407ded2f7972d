"""Rewriting a query into those that find the input rows behind some of its rows."""
