"""Erasing an object from the present and the past."""
