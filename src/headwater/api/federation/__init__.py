"""The Apollo Federation 2 subgraph that `/federation` serves."""
