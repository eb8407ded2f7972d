"""Storing query history."""
