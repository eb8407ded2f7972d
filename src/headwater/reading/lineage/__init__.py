"""Loaders for derivations, edges and walks over them."""
