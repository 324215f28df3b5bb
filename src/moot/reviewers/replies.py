"""The replies that moot asks for: their schemas, and readers that never invent an all-clear."""

import re
from typing import Any

from moot.findings import Finding, Ruling, Severity, Stance
from moot.models.base import SeatError, excerpt
from moot.reviewers.base import Review
from moot.reviewers.extract import extract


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

REVIEW_SCHEMA = _object(
    findings=_list(_object(**_EVIDENCE, severity=_SEVERITY, fix=_optional(_TEXT))),
    cleared=_list(_object(**_EVIDENCE)),
)
RULINGS_SCHEMA = _object(rulings=_list(_object(claim=_NUMBER, reason=_TEXT, stance=_STANCE)))
GROUPS_SCHEMA = _object(groups=_list(_list(_NUMBER)))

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


def read_review(text: str, reviewer: str) -> Review:
    reply = extract(text, "findings")
    findings = tuple(_finding(entry, reviewer) for entry in reply["findings"])
    # `cleared` can only argue against a finding, so a bad entry needn't cost the good ones.
    cleared = reply.get("cleared")
    entries = [x for x in cleared if _title(x)] if isinstance(cleared, list) else []
    return Review(findings, tuple(_finding(x | {"severity": None}, reviewer) for x in entries))


def read_rulings(text: str, reviewer: str, count: int) -> dict[int, Ruling]:
    """By claim number, from 1. A claim that the seat passed over is left out."""
    rulings: dict[int, Ruling] = {}
    for entry in extract(text, "rulings")["rulings"]:
        stance = _STANCES.get(_text(entry, "stance").strip().lower())
        if stance is None:
            raise SeatError("a ruling's stance is not confirm, refute or unsure")
        claim = _claim(entry.get("claim"), count)
        ruling = Ruling(reviewer, stance, _text(entry, "reason"))
        if rulings.setdefault(claim, ruling).stance != stance:
            rulings[claim] = Ruling(reviewer, Stance.UNSURE, "It ruled both ways.")
    if count and not rulings:
        raise SeatError("the reply rules on no claim")
    return rulings


def read_groups(text: str, count: int) -> list[list[int]]:
    """Disjoint groups of two or more claim numbers, from 1."""
    entries = extract(text, "groups")["groups"]
    if not all(isinstance(entry, list) for entry in entries):
        raise SeatError("a group is not a list of numbers")
    sets = {frozenset(_claim(claim, count) for claim in entry) for entry in entries}
    groups = sorted(sorted(group) for group in sets if len(group) > 1)
    if sum(map(len, groups)) > len(set().union(*groups)):
        raise SeatError("the reply puts one claim in two groups")
    return groups


def _finding(entry: Any, reviewer: str) -> Finding:
    title = _title(entry)
    if not title:
        raise SeatError("a finding has no title")
    word = _text(entry, "severity").strip(" \n*[].").lower() or "medium"
    if word not in _SEVERITIES:
        raise SeatError(f"the severity {excerpt(word)!r} is not low, medium, high or critical")
    return Finding(
        reviewer=reviewer,
        title=title,
        detail=_text(entry, "detail", "description"),
        path=_text(entry, "path", "file").strip() or None,
        line=_number(_text(entry, "line")),
        quote=_text(entry, "quote") or None,
        severity=_SEVERITIES[word],
        fix=_text(entry, "fix") or None,
        rule=_text(entry, "rule") or None,
    )


def _title(entry: Any) -> str:
    title = _text(entry, "title").strip()
    return "" if title in _PLACEHOLDERS else title


def _text(entry: Any, *names: str) -> str:
    """The first of these fields that is given. Code sometimes comes as a list of lines."""
    fields = {key.lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {}
    value = next((fields[name] for name in names if fields.get(name) is not None), "")
    text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
    return text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair


def _number(value: Any) -> int | None:
    """From 12, 12.0, "12", "L12", "12-14" or [12, 14]."""
    found = re.match(r"(?i)\[?(?:lines?|l|#)? ?(\d{1,9})\b", str(value).strip())
    return (int(found[1]) or None) if found else None


def _claim(value: Any, count: int) -> int:
    number = re.fullmatch(r"#?(\d{1,9})(?:\.0)?", str(value))
    if not number or not 1 <= int(number[1]) <= count:
        raise SeatError(f"the reply names a claim that is not one of 1 to {count}")
    return int(number[1])
