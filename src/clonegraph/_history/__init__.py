"""What moved between revisions, and one function's lineage."""
