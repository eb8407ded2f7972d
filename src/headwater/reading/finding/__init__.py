"""Loaders that search, filter and sort objects, links and rows."""
