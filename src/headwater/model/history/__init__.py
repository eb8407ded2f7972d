"""Values and rules for the past of objects and links."""
