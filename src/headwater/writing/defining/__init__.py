"""Storing and dropping definitions, for workspace files and mutations alike."""
