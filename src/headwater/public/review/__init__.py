"""Reviewing a change in files, for the command and for Python programs."""
