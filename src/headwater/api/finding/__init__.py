"""GraphQL inputs and fields for searching, filtering and sorting."""
