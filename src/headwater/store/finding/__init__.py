"""SQL statements for the index of values, and for searching, filtering and sorting with it."""
