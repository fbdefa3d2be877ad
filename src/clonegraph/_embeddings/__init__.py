"""Vectors for functions and prose, and the grouping of drafts."""
