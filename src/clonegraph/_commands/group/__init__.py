"""`group`: collapsing drafts that say the same thing."""
