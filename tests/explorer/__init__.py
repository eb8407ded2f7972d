"""A package, so that its server can be a fixture of that scope."""
