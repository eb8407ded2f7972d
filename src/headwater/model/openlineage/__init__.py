"""Values and rules for OpenLineage events."""
