"""The MCP server, which needs the `mcp` extra. Its tools are public; this package is not."""
