"""SQL statements for OpenLineage events."""
