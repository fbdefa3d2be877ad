"""The ontology and the SHACL shapes, as Turtle files."""
