"""The replies that the audit tries, by where they come from."""
