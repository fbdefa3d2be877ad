"""Code inside files of another language: scripts, styles, fences and cells."""
