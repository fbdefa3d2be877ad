"""A clone detector that remembers."""
