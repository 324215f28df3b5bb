"""Writers of one Report."""
