"""Follows the issues of a branch from one review to the next."""
