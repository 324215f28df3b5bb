"""The built-in reviewers, which need no model."""
