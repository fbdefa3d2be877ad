"""From sources to a published bundle."""
