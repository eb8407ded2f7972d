"""The server's routes, one module for each protocol or page."""
