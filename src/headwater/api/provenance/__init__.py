"""The rows behind a value."""
