"""Receiving OpenLineage events."""
