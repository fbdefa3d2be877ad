"""Where files come from: folders, git revisions and codebase-mapper bundles."""
