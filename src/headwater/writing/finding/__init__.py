"""Use cases that write the index of values."""
