"""Use cases that write derivations, edges and walks over them."""
