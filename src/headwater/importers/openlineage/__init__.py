"""The importer of files of OpenLineage events."""
