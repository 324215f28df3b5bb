"""Git hooks: installing them, and working out what a push sends."""
