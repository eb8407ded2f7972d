"""Routines: their headers, variables and calls, and the summaries that carry values through them."""
