"""`index` and `import`: from sources to a stored bundle."""
