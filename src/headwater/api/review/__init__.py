"""The types and fields of reviews."""
