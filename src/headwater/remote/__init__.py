"""Calling a function of a Writer through a server: what may be called, how it travels, and the client."""
