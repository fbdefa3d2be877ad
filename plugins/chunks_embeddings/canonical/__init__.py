"""Canonical forms: code with its local names numbered."""
