"""The one near-miss scorer and its candidate index."""
