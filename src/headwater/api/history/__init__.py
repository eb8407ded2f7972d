"""GraphQL types for the past of objects and links."""
