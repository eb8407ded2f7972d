"""Analysing whole SQL scripts: splitting them, ordering them, and finding their net effect."""
