"""SQL statements for the past of objects and links."""
