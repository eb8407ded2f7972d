"""Headwater: a GraphQL lineage API."""
