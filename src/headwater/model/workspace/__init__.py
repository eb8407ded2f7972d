"""Values and rules for the definitions that a workspace holds."""
