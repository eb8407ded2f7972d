"""Values and rules for syncs, runs, dataset versions and their rows."""
