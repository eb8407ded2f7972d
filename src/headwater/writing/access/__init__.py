"""Use cases that write principals, tokens, grants and markings."""
