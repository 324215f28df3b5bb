"""`moot fix`: applies suggested fixes to the work tree."""
