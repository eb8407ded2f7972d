"""Outside formats to and from the model."""
