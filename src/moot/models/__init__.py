"""One conversation interface over model APIs, coding agents and commands."""
