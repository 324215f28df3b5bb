"""From git or a patch to a Change: files, hunks and both sides' text."""
