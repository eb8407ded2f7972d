"""SQL statements for syncs, runs, dataset versions and their rows."""
