"""Values and rules for principals, tokens, grants and markings."""
