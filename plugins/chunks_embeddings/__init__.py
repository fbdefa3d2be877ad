"""Chunks, their hashes, their triples and their embeddings."""
