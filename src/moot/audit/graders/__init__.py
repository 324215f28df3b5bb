"""`moot audit grader`: what a grader pays for besides a right answer."""
