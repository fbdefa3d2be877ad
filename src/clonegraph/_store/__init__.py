"""The store on disk: a SQLite catalog, and generations of the Oxigraph graph."""
