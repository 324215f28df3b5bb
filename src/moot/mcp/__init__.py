"""`moot mcp`: reviews for a coding agent, over the Model Context Protocol."""
