"""From relations to the queries that follow rows down to the tables."""
