"""The ways in: Python, HTTP, the CLI, MCP and the explorer. Each is thin, over one table of operations."""
