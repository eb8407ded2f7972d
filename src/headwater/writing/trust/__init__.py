"""Storing and retiring checks."""
