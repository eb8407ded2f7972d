"""The use cases that write, a transaction each."""
