"""Reviewing a change: what is compared, and what comes of it."""
