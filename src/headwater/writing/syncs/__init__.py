"""Use cases that write syncs, runs, dataset versions and their rows."""
