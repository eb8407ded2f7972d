"""Loaders for principals, tokens, grants and markings."""
