"""Importers: one folder for each outside tool that lineage is read from."""
