"""The Reader: one request's loaders, bound to a viewer. All reads for a viewer go through it."""
