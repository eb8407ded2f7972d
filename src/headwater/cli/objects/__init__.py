"""The commands about one object, `explain`, `history` and `erase`, and the words that they print."""
