"""Each kind of grader, behind one interface."""
