"""Values and rules for assets, their columns and their names."""
