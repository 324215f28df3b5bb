"""Pure functions from findings to issues and a verdict."""
