"""What tracing the rows behind a value reads."""
