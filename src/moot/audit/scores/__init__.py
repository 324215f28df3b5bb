"""`moot audit scores`: what picking by a proxy score does to the true score."""
