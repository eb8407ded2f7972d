"""Values and rules for searching, filtering and sorting objects and rows."""
