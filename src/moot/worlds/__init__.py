"""Small subjects for the auditor."""
