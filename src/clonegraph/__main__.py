"""`python -m clonegraph`."""

from clonegraph.frontend.cli import main

main()
