"""SARIF 2.1.0, for code scanning and editors."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from moot.report.diagnostics import MODEL_RULE, Diagnostic, diagnostics, fixed_and_looked_up
from moot.report.json import as_json
from moot.report.model import Report
from moot.text import printable

Json = dict[str, Any]
_HELP = "The result's message says what moot found, and gives the evidence."
_REVIEW_HELP = f"{_HELP} Mend it or, if it is wrong or intended, record why with `moot dismiss`."


def render(report: Report) -> str:
    found = diagnostics(report)
    descriptions = {MODEL_RULE: "A defect that a reviewer reported"}
    rules = {it.rule: descriptions.get(it.rule, it.rule) for it in found}
    failures = [f"{seat.name} failed: {seat.error}" for seat in report.reviewers if seat.error]
    notes = [*report.notes, *fixed_and_looked_up(report)]
    invocation = {
        "executionSuccessful": report.complete,
        "exitCode": report.verdict.exit_code,
        "toolExecutionNotifications": [
            *({"level": "error", "message": message(failure)} for failure in failures),
            *({"level": "note", "message": message(note)} for note in notes),
        ],
    }
    properties = {"verdict": report.verdict, "summary": report.summary}
    results = map(_result, found)
    return log(results, rules, _REVIEW_HELP, invocations=[invocation], properties=properties)


def _result(diagnostic: Diagnostic) -> Json:
    issue, rule, level, text, path, line = diagnostic
    properties = {
        "severity": issue.severity,
        "status": issue.status,
        "recommended": issue.recommended,
        "reviewers": issue.reviewers,
        "proof": issue.proof,
        "cause": issue.cause,
        "seen_before": issue.seen_before,
    }
    return result(rule, level, text, issue.id, path, line) | {"properties": properties}


def log(results: Iterable[Json], rules: Mapping[str, str], advice: str = _HELP, **run: Any) -> str:
    """A whole SARIF file. `rules` maps ids to descriptions; `run` adds fields to the run."""
    # GitHub requires all three texts.
    described = [
        {"id": rule, "shortDescription": text, "fullDescription": text, "help": {"text": advice}}
        for rule, text in zip(rules, map(message, rules.values()), strict=True)
    ]
    driver = {"name": "moot", "version": version("moot"), "rules": described}
    document = {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": list(results), **run}],
    }
    return as_json(document)


def result(
    rule: str, level: str, text: str, fingerprint: str, path: str | None, line: int | None = None
) -> Json:
    """One result. `level` is "error", "warning" or "note"; `text` may be untrusted."""
    found: Json = {
        "ruleId": rule,
        "level": level,
        "message": message(text),
        # GitHub reads only the second. A hash of the line would join two defects on it.
        "partialFingerprints": {"moot/v1": fingerprint, "primaryLocationLineHash": fingerprint},
    }
    if path:
        place = {
            "artifactLocation": {"uri": quote(path, errors="replace")},
            "region": {"startLine": max(line or 1, 1)},
        }
        found["locations"] = [{"physicalLocation": place}]
    return found


def message(text: str) -> Json:
    # Even in SARIF's plain text, braces make a placeholder and [this](that) a link.
    escaped = printable(text).replace("{", "{{").replace("}", "}}").replace("](", "]\u2060(")
    return {"text": escaped}
