"""Clone groups: the sweep over many chunks, its grouping and its ranking."""
