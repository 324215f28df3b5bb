"""One table of languages: grammars, comments, definitions, and what is a test."""
