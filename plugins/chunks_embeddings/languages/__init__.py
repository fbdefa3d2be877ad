"""One declarative file for each language."""
