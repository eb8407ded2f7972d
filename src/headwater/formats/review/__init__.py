"""A review as people and programs read it, with one module for each format."""
