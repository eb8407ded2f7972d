"""Use cases that write assets, their columns and their names."""
