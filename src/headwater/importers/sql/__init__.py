"""The importer of SQL files."""
