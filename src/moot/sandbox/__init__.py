"""Runs one command, confined. No other place starts untrusted code."""


class SandboxError(Exception):
    """Nothing can be run safely. The message is one line that names the cause and the cure."""
