"""The types that every layer shares: chunks, bundles, skips, settings and results."""
