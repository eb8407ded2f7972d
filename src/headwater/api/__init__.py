"""The GraphQL schema: Strawberry types and mutations, a module per subject."""
