"""Pure algorithms: the scorer, candidate indexes, linkage and pairing."""
