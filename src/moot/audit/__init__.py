"""Searches for ways to game a reward or a grader."""
