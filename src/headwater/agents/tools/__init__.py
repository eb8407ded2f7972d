"""The tools, each in a module of its name, and what only they share."""
