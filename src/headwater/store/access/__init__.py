"""SQL statements for principals, tokens, grants and markings."""
