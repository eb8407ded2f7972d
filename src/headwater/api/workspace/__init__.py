"""GraphQL types and mutations for the definitions that a workspace holds."""
