"""Values and rules for derivations, edges and walks over them."""
