"""Loaders for the past of objects and links."""
