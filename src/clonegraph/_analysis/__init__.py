"""Reading files, and analysing and embedding them in the sandbox."""
