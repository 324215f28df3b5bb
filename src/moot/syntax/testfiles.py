"""Tells from a path whether the file is a test."""

import re
from functools import lru_cache

from moot.syntax.languages import lookup

_TEST_FOLDER = (
    r"(^|/)([Tt]ests?|specs?|__(tests|mocks|snapshots)__|e2e|testdata"
    r"|\w+Test|[\w.]+([-_]t|T)ests)/"
)
_TEST_AFFIX = r"^(test[-_]|Test(?=[A-Z]))|[-_](tests?|spec)$|(?<=[a-z])(Tests?|Spec)$"


def is_collected(path: str) -> bool:
    """Whether a test runner looks for tests in a file of this name."""
    return bool(re.search(lookup(path).test_file, path))


@lru_cache(maxsize=4096)  # asked many times about each changed file
def is_test(path: str) -> bool:
    """Whether the file exists for the tests' sake: a test, a helper or a fixture."""
    language = lookup(path)
    patterns = (_TEST_FOLDER, language.test_file, language.support_file)
    return any(re.search(pattern, path) for pattern in patterns)


def stem(path: str) -> str:
    """The file's name up to its first dot."""
    return path.rpartition("/")[2].partition(".")[0]


def subject_of(path: str) -> str:
    """The name that a module shares with its tests: `cart` for cart.py and test_cart.py."""
    return re.sub(_TEST_AFFIX, "", stem(path))
