"""Questions about one chunk or one bundle."""
