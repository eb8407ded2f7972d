"""Loaders for the definitions that a workspace holds."""
