"""`trend`: duplication over a repository's history."""
