"""The commands that report on the lineage graph: `impact`, `trust`, `health` and `unused`."""
