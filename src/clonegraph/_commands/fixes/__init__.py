"""`unpatched` and `origin`: which copies lack a fix, and which release a copy is."""
