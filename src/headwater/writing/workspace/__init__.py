"""Use cases that store and drop definitions, for workspace files and mutations alike."""
