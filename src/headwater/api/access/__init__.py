"""GraphQL types and mutations for principals, tokens, grants and markings."""
