"""Gudu SQLFlow's JSON lineage model."""
