"""The replies that moot asks for: their schemas, and readers that never invent an all-clear."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from moot.findings import Finding, Ruling, Script, Severity, Stance
from moot.models.base import SeatError, excerpt
from moot.reviewers.base import Review, Unparsed
from moot.reviewers.json_in_text import extract, only_list
from moot.reviewers.stray_remarks import stray_remarks
from moot.text import well_formed


def _object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _list(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def _optional(schema: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [schema, {"type": "null"}]}


_TEXT = {"type": "string"}
_NUMBER = {"type": "integer"}
# A model writes fields in this order, so it gives the evidence before it judges.
_EVIDENCE = {
    "path": _TEXT,
    "line": _optional(_NUMBER),
    "quote": _TEXT,
    "title": _TEXT,
    "detail": _TEXT,
}
_SEVERITY = _TEXT | {"enum": [severity.value for severity in Severity]}
_STANCE = _TEXT | {"enum": [stance.value for stance in Stance]}

_FINDING = {**_EVIDENCE, "severity": _SEVERITY, "fix": _optional(_TEXT)}
_SCRIPT = _object(command=_TEXT, path=_optional(_TEXT), text=_optional(_TEXT))
_CLEARED = _list(_object(**_EVIDENCE))
_RULING = {"claim": _NUMBER, "reason": _TEXT, "stance": _STANCE}

REVIEW_SCHEMA = _object(findings=_list(_object(**_FINDING)), cleared=_CLEARED)
PROVING_SCHEMA = _object(
    findings=_list(_object(**_FINDING, proof=_optional(_SCRIPT))), cleared=_CLEARED
)
RULINGS_SCHEMA = _object(rulings=_list(_object(**_RULING)))
RATED_RULINGS_SCHEMA = _object(rulings=_list(_object(**_RULING, severity=_optional(_SEVERITY))))
GROUPS_SCHEMA = _object(groups=_list(_list(_NUMBER)))

# The scales that other tools use. A finding with any other word goes to other seats to be rated.
_SEVERITIES = {
    word: severity
    for severity, words in {
        Severity.LOW: "low p3 minor info informational note nit nitpick suggestion trivial",
        Severity.MEDIUM: "medium p2 med moderate warning warn",
        Severity.HIGH: "high p1 major error severe serious important",
        Severity.CRITICAL: "critical p0 blocker fatal",
    }.items()
    for word in words.split()
}
_STANCES = {stance.value: stance for stance in Stance} | {
    "confirmed": Stance.CONFIRM,
    "refuted": Stance.REFUTE,
    "uncertain": Stance.UNSURE,
}
_PLACEHOLDERS = ("...", "…", "string")
"""Titles of a reply that only repeats the format."""


def read_review(text: str, reviewer: str, from_model: bool = True) -> Review:
    """The findings, and as `unparsed` all else that was said. With no answer, a SeatError."""
    try:
        answers, prose = extract(text, "findings", "title")
    except SeatError as error:
        raise SeatError(str(error), said=stray_remarks(text.strip(), (), from_model)) from None
    findings: list[Finding] = []
    cleared: list[Finding] = []
    unknown = []
    for key, value in (item for answer in answers for item in answer.items()):
        if key == "findings":
            read = [(entry, _finding(_fields(entry), reviewer)) for entry in value]
            findings += [finding for _, finding in read if finding]
            unknown += [(key, entry) for entry, finding in read if not finding]
        elif key == "cleared" and isinstance(value, list):
            # It can only argue against a finding, so a bad entry is no loss.
            entries = (_fields(entry) | {"severity": None} for entry in value)
            cleared += filter(None, (_finding(entry, reviewer) for entry in entries))
        else:
            unknown.append((key, value))
    rest = well_formed(stray_remarks(prose, unknown, from_model))
    if not findings:
        _require_all_clear(answers, text, rest)
    if from_model:  # A rule marks a program's finding, which no model may overrule.
        findings = [replace(finding, rule=None) for finding in findings]
    unparsed = (Unparsed(rest),) if rest else ()
    return Review(tuple(findings), tuple(cleared), unparsed=unparsed)


def _require_all_clear(answers: Sequence[Mapping[str, Any]], text: str, rest: str) -> None:
    """An empty list passes a change, so it must be what the reviewer meant."""
    if any(answer["findings"] for answer in answers):
        raise SeatError("no finding in the reply has a title and a known severity", said=rest)
    if any(answer.get(key) for answer in answers for key in ("error", "errors", "refusal")):
        raise SeatError(f"the reply reports a failure: {excerpt(rest)}", said=rest)
    if text.rstrip().endswith((":", "{")):
        raise SeatError("the reply breaks off", said=rest)


def read_rulings(text: str, reviewer: str, count: int) -> dict[int, Ruling]:
    """By claim number, from 1. A claim that the seat passed over is left out."""
    rulings: dict[int, Ruling] = {}
    for entry in map(_fields, only_list(text, "rulings", "stance")):
        stance = _STANCES.get(_text(entry, "stance").strip().lower())
        if stance is None:
            raise SeatError("a ruling's stance is not confirm, refute or unsure")
        claim = _claim(entry.get("claim"), count)
        ruling = Ruling(reviewer, stance, _text(entry, "reason"), _severity(entry, default=""))
        if rulings.setdefault(claim, ruling).stance != stance:
            rulings[claim] = Ruling(reviewer, Stance.UNSURE, "It ruled both ways.")
    if count and not rulings:
        raise SeatError("the reply rules on no claim")
    return rulings


def read_groups(text: str, count: int) -> list[list[int]]:
    """Disjoint groups of two or more claim numbers, from 1."""
    entries = only_list(text, "groups")
    if not all(isinstance(entry, list) for entry in entries):
        raise SeatError("a group is not a list of numbers")
    sets = {frozenset(_claim(claim, count) for claim in entry) for entry in entries}
    groups = sorted(sorted(group) for group in sets if len(group) > 1)
    if sum(map(len, groups)) > len(set().union(*groups)):
        raise SeatError("the reply puts one claim in two groups")
    return groups


def _fields(entry: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {}


def _finding(entry: Mapping[str, Any], reviewer: str) -> Finding | None:
    title, severity = _text(entry, "title").strip(), _severity(entry, default="medium")
    if not title or title in _PLACEHOLDERS or not severity:
        return None
    return Finding(
        reviewer=reviewer,
        title=title,
        detail=_text(entry, "detail", "description"),
        path=_text(entry, "path", "file").strip() or None,
        line=_number(_text(entry, "line")),
        quote=_text(entry, "quote") or None,
        severity=severity,
        fix=_text(entry, "fix") or None,
        rule=_text(entry, "rule") or None,
        proof=_script(_fields(entry.get("proof"))),
    )


def _severity(entry: Mapping[str, Any], default: str) -> Severity | None:
    return _SEVERITIES.get(_text(entry, "severity").strip(" \n*[].").lower() or default)


def _script(entry: Mapping[str, Any]) -> Script | None:
    if not (command := _text(entry, "command").strip()):
        return None
    path = _text(entry, "path").strip() or None
    return Script(command=command, path=path, text=_text(entry, "text") if path else None)


def _text(entry: Mapping[str, Any], *names: str) -> str:
    """The first of these fields that is given. Code sometimes comes as a list of lines."""
    value = next((entry[name] for name in names if entry.get(name) is not None), "")
    text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
    return well_formed(text)


def _number(text: str) -> int | None:
    """From 12, 12.0, "12", "L12", "12-14" or [12, 14]."""
    found = re.match(r"(?i)\[?(?:lines?|l|#)? ?(\d{1,9})\b", text.strip())
    return (int(found[1]) or None) if found else None


def _claim(value: Any, count: int) -> int:
    number = re.fullmatch(r"#?(\d{1,9})(?:\.0)?", str(value))
    if not number or not 1 <= int(number[1]) <= count:
        raise SeatError(f"the reply names a claim that is not one of 1 to {count}")
    return int(number[1])
