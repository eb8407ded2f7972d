"""How a column is computed: its formulas, and the rows that it counts."""
