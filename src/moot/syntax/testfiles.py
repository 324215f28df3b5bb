"""Tells from a path whether the file is a test."""

import re
from functools import lru_cache

from moot.syntax.languages import LANGUAGES, Language, lookup

_TEST_FOLDER = (
    r"(^|/)([Tt]ests?|specs?|__tests__|__mocks__|e2e|testdata|\w+Test|[\w.]+([-_]t|\.?T)ests)/"
)
_TEST_AFFIX = r"^test[-_]|[-_](tests?|spec)$|(?<=[a-z])(Tests?|Spec)$"


def is_collected(path: str) -> bool:
    """Whether a test runner looks for tests in a file of this name."""
    return _matches(_language(path).test_file, path)


@lru_cache(maxsize=4096)  # asked many times about each changed file
def is_test(path: str) -> bool:
    """Whether the file exists for the tests' sake: a test, a helper or a fixture."""
    support = _language(path).support_file
    return _matches(_TEST_FOLDER, path) or is_collected(path) or _matches(support, path)


def subject_of(path: str) -> str:
    """The name that a module shares with its tests: `cart` for cart.py and test_cart.py."""
    return re.sub(_TEST_AFFIX, "", path.rpartition("/")[2].partition(".")[0])


def _language(path: str) -> Language:
    return LANGUAGES.get(lookup(path) or "") or Language("")


def _matches(pattern: str, path: str) -> bool:
    return bool(pattern and re.search(pattern, path))
