"""Query history, and the use of datasets that it shows."""
