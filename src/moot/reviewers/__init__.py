"""What turns a change into findings: models, linters and the built-in checks."""
