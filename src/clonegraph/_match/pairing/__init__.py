"""Which chunk of one revision became which chunk of the next."""
