"""Readers of the files in which databases export their query history."""
