"""Reads each test's result from JUnit XML."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from xml.etree import ElementTree

from moot.text import one_line


class CaseResult(IntEnum):
    """Of tests that share a name, the highest counts."""

    ABSENT = 0
    SKIPPED = 1
    PASSED = 2
    ERROR = 3
    FAILED = 4


_MARKS = {"skipped": CaseResult.SKIPPED, "failure": CaseResult.FAILED, "error": CaseResult.ERROR}


def results(reports: Iterable[bytes]) -> dict[str, CaseResult]:
    """By name. What isn't JUnit XML, or was cut off, gives nothing."""
    found: dict[str, CaseResult] = {}
    for report in reports:
        try:
            root = ElementTree.fromstring(report.strip())
            cases = list(_cases(root, ())) if root.tag in ("testsuites", "testsuite") else []
        except (ElementTree.ParseError, ValueError, LookupError, RecursionError):
            continue
        for name, result in cases:
            found[name] = max(result, found.get(name, CaseResult.ABSENT))
    return found


def bare(name: str) -> str:
    """Without the parameters that runners append in brackets."""
    return re.sub(r"(?<=[^\s:])\[.*", "", name)


def leaf(name: str) -> str:
    """The test's name as its source has it."""
    return bare(name).rpartition("::")[2]


def _cases(
    element: ElementTree.Element, suites: tuple[str, ...]
) -> Iterator[tuple[str, CaseResult]]:
    if element.tag == "testsuite":
        suites = (*suites, element.get("name", ""))
    for child in element:
        if child.tag == "testsuite":
            yield from _cases(child, suites)
        elif child.tag == "testcase":
            # Node gives every test the class "test", and tells them apart by their suites.
            group = child.get("classname", "")
            parts = [*(suites if group == "test" else [group]), child.get("name", "")]
            marks = (result for tag, result in _MARKS.items() if child.find(tag) is not None)
            yield one_line("::".join(filter(None, parts))) or "?", next(marks, CaseResult.PASSED)
