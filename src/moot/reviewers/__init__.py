"""Everything that can take a seat: model APIs, agent programs and commands."""
