"""Reads SARIF 2.1.0, which most linters and scanners can write, as findings."""

import posixpath
import re
from contextlib import suppress
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import msgspec
import webencodings
from msgspec import Struct, field

from moot.findings import Finding, Severity
from moot.models.base import SeatError, excerpt
from moot.reviewers.base import Review
from moot.reviewers.replies import read_review

_LEVELS = {
    "error": Severity.HIGH,
    "warning": Severity.MEDIUM,
    **dict.fromkeys(("note", "none", "info"), Severity.LOW),
}
# The least `security-severity` of each, as in CVSS and GitHub's code scanning.
_SCORES = {9: Severity.CRITICAL, 7: Severity.HIGH, 4: Severity.MEDIUM, 0.1: Severity.LOW}


class _Node(Struct, frozen=True, rename="camel"):
    pass


class _Message(_Node, frozen=True):
    text: str = ""
    id: str = ""
    arguments: tuple[str, ...] = ()


class _Address(_Node, frozen=True):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class _Region(_Node, frozen=True):
    start_line: int | None = None
    end_line: int | None = None
    snippet: _Message | None = None


class _Physical(_Node, frozen=True):
    artifact_location: _Address = _Address()
    region: _Region | None = None


class _Location(_Node, frozen=True):
    physical_location: _Physical = _Physical()


class _Configuration(_Node, frozen=True):
    level: str = "warning"


class _Rule(_Node, frozen=True):
    id: str = ""
    short_description: _Message | None = None
    message_strings: dict[str, _Message] = field(default_factory=dict)
    default_configuration: _Configuration = _Configuration()
    properties: dict[str, Any] = field(default_factory=dict)


class _Component(_Node, frozen=True):
    rules: tuple[_Rule, ...] = ()


class _Tool(_Node, frozen=True):
    driver: _Component = _Component()
    extensions: tuple[_Component, ...] = ()


class _Reference(_Node, frozen=True):
    id: str = ""


class _Suppression(_Node, frozen=True):
    status: str = "accepted"


class _Result(_Node, frozen=True):
    message: _Message = _Message()
    rule_id: str | None = None
    rule_index: int = -1
    rule: _Reference = _Reference()
    kind: str = "fail"
    level: str | None = None
    baseline_state: str = ""
    locations: tuple[_Location, ...] | None = None
    suppressions: tuple[_Suppression, ...] | None = None
    properties: dict[str, Any] = field(default_factory=dict)


class _Notification(_Node, frozen=True):
    level: str = "warning"
    message: _Message = _Message()


class _Invocation(_Node, frozen=True):
    execution_successful: bool = True
    tool_execution_notifications: tuple[_Notification, ...] = ()
    tool_configuration_notifications: tuple[_Notification, ...] = ()


class _Artifact(_Node, frozen=True):
    location: _Address = _Address()


class _Run(_Node, frozen=True):
    tool: _Tool = _Tool()
    results: tuple[_Result, ...] | None = None
    invocations: tuple[_Invocation, ...] = ()
    artifacts: tuple[_Artifact, ...] = ()
    original_uri_base_ids: dict[str, _Address] = field(default_factory=dict)


class _Log(_Node, frozen=True):
    version: str = "2.1.0"
    runs: tuple[_Run, ...] | None = None


class SarifResult(Struct, frozen=True):
    finding: Finding
    last_line: int | None
    """Where its region ends."""


def read_report(data: bytes, reviewer: str, root: Path | None) -> Review:
    """A saved review, in SARIF or moot's reply format. Paths are made relative to `root`."""
    text = webencodings.decode(data, "utf-8")[0]
    if is_sarif(text):
        return Review(tuple(result.finding for result in read_sarif(text, reviewer, root)))
    return read_review(text, reviewer, from_model=False)


def is_sarif(text: str) -> bool:
    """Whether the text is meant as SARIF, even if it turns out broken."""
    runs, findings = (re.search(rf'"{key}"\s*:', text) for key in ("runs", "findings"))
    return bool(runs) and not (runs and findings and findings.start() < runs.start())


def read_sarif(text: str, reviewer: str, root: Path | None) -> list[SarifResult]:
    """Every result that is a live problem. A run that failed is a SeatError."""
    try:
        log = msgspec.json.decode(text, type=_Log, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SeatError(f"the SARIF is broken: {error}") from None
    if not log.version.startswith("2.1"):
        raise SeatError(f"SARIF {excerpt(log.version)} can't be read; ask the tool for 2.1.0")
    if not log.runs:
        raise SeatError("the SARIF holds no run, so nothing was checked")
    return [result for run in log.runs for result in _read_run(run, reviewer, root)]


def _read_run(run: _Run, reviewer: str, root: Path | None) -> list[SarifResult]:
    for call in run.invocations:
        notes = call.tool_execution_notifications + call.tool_configuration_notifications
        errors = [note for note in notes if note.level == "error"]
        if errors or not call.execution_successful:
            said = next((note.message.text for note in errors or notes), "it gives no reason")
            raise SeatError(f"the tool's run failed: {excerpt(said)}")
    if run.results is None:
        raise SeatError("the tool's run has no list of results, so it did not finish")
    rules = {rule.id: rule for c in (*run.tool.extensions, run.tool.driver) for rule in c.rules}
    by_index = dict(enumerate(run.tool.driver.rules))
    path_of = cache(partial(_path, run, root))
    results = []
    for result in filter(_is_live, run.results):
        rule_id = result.rule_id or result.rule.id
        rule = rules.get(rule_id) or by_index.get(result.rule_index) or _Rule(id=rule_id)
        title, _, detail = _message_text(result.message, rule).strip().partition("\n")
        place = result.locations[0].physical_location if result.locations else _Physical()
        region = place.region or _Region()
        line = max(region.start_line or 0, 0) or None
        finding = Finding(
            reviewer=reviewer,
            title=title.strip() or rule.id or "A result without a message",
            detail=detail.strip(),
            path=path_of(place.artifact_location),
            line=line,
            quote=(region.snippet and region.snippet.text) or None,
            severity=_severity(result, rule),
            rule=rule_id or rule.id or None,
        )
        results.append(SarifResult(finding, line and max(line, region.end_line or 0)))
    return results


def _is_live(result: _Result) -> bool:
    waived = {suppression.status for suppression in result.suppressions or ()} == {"accepted"}
    passed = result.kind in ("pass", "notApplicable", "informational")
    return not (waived or passed or result.baseline_state == "absent")


def _message_text(message: _Message, rule: _Rule) -> str:
    source = message if message.text else rule.message_strings.get(message.id)
    text = (source or rule.short_description or message).text
    values = {f"{{{number}}}": value for number, value in enumerate(message.arguments)}
    values |= {"{{": "{", "}}": "}"}
    return re.sub(r"\{\{|\}\}|\{\d+\}", lambda found: values.get(found[0], found[0]), text)


def _severity(result: _Result, rule: _Rule) -> Severity:
    with suppress(KeyError, TypeError, ValueError, StopIteration):
        score = float((rule.properties | result.properties)["security-severity"])
        return next(severity for floor, severity in _SCORES.items() if score >= floor)
    default = rule.default_configuration.level if result.kind == "fail" else "none"
    level = (result.level or default).strip().lower()
    if level not in _LEVELS:
        raise SeatError(f"the SARIF level {excerpt(level)!r} is not error, warning, note or none")
    return _LEVELS[level]


def _path(run: _Run, root: Path | None, address: _Address) -> str | None:
    if not address.uri and 0 <= address.index < len(run.artifacts):
        address = run.artifacts[address.index].location
    if not address.uri:
        return None
    # Bases may refer to other bases, even in a circle, so there is one step for each at most.
    path = relative = _as_path(address.uri)
    for _ in run.original_uri_base_ids:
        if path.is_absolute() or address.uri_base_id not in run.original_uri_base_ids:
            break
        address = run.original_uri_base_ids[address.uri_base_id]
        relative, path = path, _as_path(address.uri) / path
    # Compilers name a header by the way that led to it, such as tests/../src/a.h.
    relative, path = (PurePosixPath(posixpath.normpath(it)) for it in (relative, path))
    for folder in (root, root.resolve()) if root else ():
        if path.is_relative_to(inside := _as_path(folder.absolute().as_uri())):
            return str(path.relative_to(inside))
    # A base on another machine says nothing about where the file is here.
    return str(relative if path.is_absolute() else path)


def _as_path(uri: str) -> PurePosixPath:
    uri = re.sub(r"^file:(//[^/]*)?", "", uri)
    return PurePosixPath(unquote(uri).replace("\\", "/"))
