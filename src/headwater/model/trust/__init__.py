"""Checks on data, and whether what lies upstream of a value is sound."""
