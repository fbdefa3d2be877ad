"""Built-in plugins. The core finds them through entry points, as it finds any other."""
