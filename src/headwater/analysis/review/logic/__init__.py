"""Adds up the statements that make one dataset, on one side, into the meanings of its rows and columns."""
