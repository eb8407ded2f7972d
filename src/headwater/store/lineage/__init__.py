"""SQL statements for derivations, edges and walks over them."""
