"""GraphQL types and mutations for assets, their columns and their names."""
