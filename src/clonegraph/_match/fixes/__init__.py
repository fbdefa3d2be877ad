"""Telling whether a copy of some code has an edit that was made to the original."""
