"""Binding the names in one SQL statement to tables and columns."""
