"""Runs one command, confined. No other place starts untrusted code."""
