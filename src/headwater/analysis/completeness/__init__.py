"""Checking, apart from the binder, that the analysis has accounted for every name in a script."""
