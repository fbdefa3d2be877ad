"""`init`, and reading the settings of jscpd for it."""
