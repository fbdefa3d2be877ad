"""`moves` and `history`: what became of functions between revisions."""
