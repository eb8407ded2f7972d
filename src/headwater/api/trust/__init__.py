"""The types for checks and for trust."""
