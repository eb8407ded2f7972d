"""Use cases that write object types, objects, links and their values."""
