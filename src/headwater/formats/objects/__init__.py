"""Words for the values of objects: where they come from, and what changed them."""
