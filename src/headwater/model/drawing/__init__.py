"""Diagrams: their cards, arrows and layout."""
