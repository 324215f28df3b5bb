"""One table of languages: grammars, comments, definitions, and what is a test."""

from moot.syntax.languages import LANGUAGES, Language, is_code, is_comment, language_of, lookup
from moot.syntax.testfiles import is_collected, is_test, subject_of

__all__ = [
    "LANGUAGES",
    "Language",
    "is_code",
    "is_collected",
    "is_comment",
    "is_test",
    "language_of",
    "lookup",
    "subject_of",
]
