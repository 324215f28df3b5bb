"""The tricks. Each module has a `find(scene)` that yields findings."""
