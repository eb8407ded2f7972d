"""Binds the constructs that vendors add to queries: built-in table functions, wildcards, dictionaries and the like."""
