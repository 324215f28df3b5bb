"""The tricks. Each rule module has a `find(change)` that yields findings."""
