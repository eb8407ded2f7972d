"""Conversions between outside formats and the model."""
