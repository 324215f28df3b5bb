"""Both sides of a change as a reviewer may see them, always masked."""
