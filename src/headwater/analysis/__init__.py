"""SQL to column lineage."""
