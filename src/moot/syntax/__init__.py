"""One table of languages: grammars, comments, definitions, and what is a test."""

from moot.syntax.comments import is_comment
from moot.syntax.languages import LANGUAGES, Language, is_code, language_of, lookup
from moot.syntax.testfiles import is_collected, is_test, stem, subject_of

__all__ = [
    "LANGUAGES",
    "Language",
    "is_code",
    "is_collected",
    "is_comment",
    "is_test",
    "language_of",
    "lookup",
    "stem",
    "subject_of",
]
