"""The Reader: one request's loaders, bound to a viewer. The only way to read."""
