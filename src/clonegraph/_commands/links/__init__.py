"""`link`: what the matcher finds, as triples."""
