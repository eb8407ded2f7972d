"""The command line: its commands, their output and their progress bars."""
