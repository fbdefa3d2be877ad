"""`scan` and `duplicates`: the clone groups of a corpus."""
