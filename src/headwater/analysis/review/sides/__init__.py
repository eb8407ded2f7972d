"""Binds the definitions of one side of a review, and finds the statements that make each dataset."""
