"""The sample company that `headwater demo` serves."""
