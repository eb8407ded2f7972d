"""SQL statements for assets, their columns and their names."""
