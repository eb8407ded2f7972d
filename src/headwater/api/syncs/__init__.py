"""GraphQL types and mutations for syncs, runs, dataset versions and their rows."""
