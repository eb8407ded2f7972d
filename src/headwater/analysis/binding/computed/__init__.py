"""How a column is computed: its formulas, the rows that it counts, and the conditions that it takes part in."""
