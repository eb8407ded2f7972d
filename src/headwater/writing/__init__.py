"""The use cases that write. Each is one transaction."""
