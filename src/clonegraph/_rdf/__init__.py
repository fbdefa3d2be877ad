"""Validation, export and SPARQL."""
