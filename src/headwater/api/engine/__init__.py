"""Running GraphQL operations: validation, plans, lookahead, the executor and its budget."""
