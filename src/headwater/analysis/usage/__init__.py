"""Query history: reducing statements to shapes, and finding what a shape reads and writes."""
