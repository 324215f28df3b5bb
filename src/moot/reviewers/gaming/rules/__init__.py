"""The tricks. Each rule module has a `find` that yields `Results`."""
