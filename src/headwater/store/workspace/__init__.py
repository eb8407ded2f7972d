"""SQL statements for the definitions that a workspace holds."""
