"""The command line, the MCP server and the reports: thin callers of the public API."""
