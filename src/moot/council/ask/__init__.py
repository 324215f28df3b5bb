"""`moot ask`: a question to the seat that found an issue."""
