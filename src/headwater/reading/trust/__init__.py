"""Loaders for checks and for trust."""
