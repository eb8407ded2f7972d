"""Use cases that write lineage: SQL imports, other tools' files and manual edges. All go through `recording`."""
