"""Clone groups: matching every chunk of a corpus with every other."""
