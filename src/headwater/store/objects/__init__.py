"""SQL statements for object types, objects, links and their values."""
