"""A local web page for breaking rewards."""
