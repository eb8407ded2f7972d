"""Values and rules for object types, objects, links and their values."""
