"""Reviewing a change, and following it through what is stored."""
