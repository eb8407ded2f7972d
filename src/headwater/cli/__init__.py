"""The commands and their progress bars."""
