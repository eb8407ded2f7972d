"""Loaders for assets, their columns and their names."""
