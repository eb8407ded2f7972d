"""GraphQL types and mutations for object types, objects, links and their values."""
