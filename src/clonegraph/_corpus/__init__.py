"""The code that is searched, and the matcher that searches it."""
