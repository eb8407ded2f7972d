"""Reviewing a change to a dbt project: two manifests as the sides of a review, and what to rebuild."""
