"""GraphQL types and mutations for derivations, edges and walks over them."""
