"""Reads code and settings into shapes that are the same for every language."""
