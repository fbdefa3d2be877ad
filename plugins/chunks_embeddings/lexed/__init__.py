"""Languages with no grammar here, which are compared as lines of tokens."""
