"""SARIF 2.1.0, for code scanning and editors."""

import json
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from moot.text import printable

Json = dict[str, Any]


def log(results: Iterable[Json], rules: Mapping[str, str], **run: Any) -> str:
    """A whole SARIF file. `rules` maps ids to descriptions; `run` adds fields to the run."""
    driver = {
        "name": "moot",
        "version": version("moot"),
        "rules": [{"id": rule, "shortDescription": {"text": text}} for rule, text in rules.items()],
    }
    document = {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": list(results), **run}],
    }
    return json.dumps(document, indent=2) + "\n"


def result(
    rule: str, level: str, text: str, fingerprint: str, path: str | None, line: int | None = None
) -> Json:
    """One result. `level` is "error", "warning" or "note"; `text` may be untrusted."""
    found: Json = {
        "ruleId": rule,
        "level": level,
        "message": message(text),
        "partialFingerprints": {"moot/v1": fingerprint},
    }
    if path:
        place = {
            "artifactLocation": {"uri": quote(path, errors="replace")},
            "region": {"startLine": max(line or 1, 1)},
        }
        found["locations"] = [{"physicalLocation": place}]
    return found


def message(text: str) -> Json:
    # Even in SARIF's plain text, square brackets make a link and braces a placeholder.
    escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": printable(text).translate(str.maketrans(escapes))}
