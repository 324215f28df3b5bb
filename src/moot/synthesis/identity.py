"""Names an issue after the code that it is about, and recognises it when it comes back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256

from msgspec.structs import replace

from moot.change.model import FileChange
from moot.findings import Dismissal, Issue
from moot.synthesis.ground import Ground, squeeze
from moot.synthesis.likeness import Claim, claim_of, cosine, weighted

SAME_CLAIM = 0.2
"""The cosine at which a finding on the dismissed code is taken for the dismissed claim."""

_ATTACHED = ("@", "#", "//", "/*", "*", "[")
"""Decorators, attributes and comments belong to the code below them."""
_CONTINUED = (")", "]", "}", "{")


def dismissal_for(issue: Issue, why: str) -> Dismissal:
    """What to store so that `merge` knows the issue again."""
    lead = issue.findings[0]
    return Dismissal(
        id=issue.id,
        why=why,
        path=issue.path,
        title=lead.title,
        detail=lead.detail,
        rule=lead.rule,
        lines=len(issue.code) or 1,
    )


class Anchors:
    """Ids for the findings on one change."""

    def __init__(self, ground: Ground, dismissals: Sequence[Dismissal]) -> None:
        self._ground = ground
        self._dismissals = dismissals
        self._outlines: dict[tuple[str, bool], dict[int, str]] = {}

    def id(self, claim: Claim, *, by_model: bool) -> str:
        return self._ids(claim, len(claim.placed.code), by_model, shifts=[0])[0]

    def dismissal(self, claims: Sequence[Claim], *, by_model: bool) -> Dismissal | None:
        """One that covers the claims, an accepted one if there is a choice."""
        covering = [
            d for d in self._dismissals if any(self._covers(d, c, by_model) for c in claims)
        ]
        return min(covering, key=lambda d: (not d.accepted, d.id, d.why), default=None)

    def _covers(self, dismissal: Dismissal, claim: Claim, by_model: bool) -> bool:
        finding = claim.finding
        if dismissal.path not in (None, finding.path):
            return False
        # Another model may quote more or less of the dismissed lines.
        span = min(dismissal.lines, 200)
        shifts = range(1 - span, len(claim.placed.code)) if by_model else [0]
        if dismissal.id.partition("-")[0] not in self._ids(claim, span, by_model, shifts):
            return False
        if (finding.rule and not by_model) or dismissal.title in ("", finding.title):
            return True
        worded = replace(finding, title=dismissal.title, detail=dismissal.detail)
        dismissed = claim_of(claim.placed._replace(finding=worded))
        return cosine(_beyond_code(dismissed), _beyond_code(claim)) >= SAME_CLAIM

    def _ids(self, claim: Claim, span: int, by_model: bool, shifts: Iterable[int]) -> list[str]:
        """The id of `span` lines that begin at each shift from the claim's first."""
        finding = claim.finding
        source = "" if by_model else f"{finding.reviewer} {finding.rule} {finding.fingerprint}"
        if not (claim.placed.code and finding.path and finding.line):
            return [
                _digest(claim.path, source, claim.code or str(claim.first or sorted(claim.title)))
            ]
        key = finding.path, finding.removed
        if key not in self._outlines:
            self._outlines[key] = _outline(
                _numbered(self._ground.files[finding.path], old=finding.removed)
            )
        outline = self._outlines[key]
        return [
            _digest(
                claim.path,
                source,
                str(finding.removed),
                *(outline.get(start + n, "") for n in range(span)),
            )
            for start in (finding.line + shift for shift in shifts)
        ]


def _beyond_code(claim: Claim) -> dict[str, float]:
    """Two bugs on one line both name its identifiers, so those can't show that they are one."""
    vector = weighted([claim])[0].vector
    return {term: weight for term, weight in vector.items() if term not in claim.code_terms}


def _indent(text: str) -> int:
    return len(text[: -len(text.lstrip())].expandtabs(4))


def _digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:8]


def _numbered(file: FileChange, *, old: bool) -> list[tuple[int, str]]:
    """One side's lines: all of them if known, since the width of hunks varies between runs."""
    if text := file.before if old else file.after:
        return list(enumerate(text.split("\n"), 1))
    lines = []
    for hunk in file.hunks:
        shown = [(n, line.text) for line in hunk.lines if (n := line.old if old else line.new)]
        lines.append((0, hunk.heading))
        # Deep in a class, the method's name is out of sight. The first context stands in for it.
        first = next((text for _, text in shown if text.strip()), "")
        if _indent(first) > 4:
            lines.append((0, "    _" + first))
        lines += shown
    return lines


def _outline(lines: Iterable[tuple[int, str]]) -> dict[int, str]:
    """Each line's text and the blocks that it lies in, by indentation.

    That tells a line from its twin in another function, without counting lines.
    """
    anchors: dict[int, str] = {}
    blocks: list[tuple[int, str]] = []
    waiting: list[tuple[int, int]] = []
    for number, text in lines:
        code = squeeze(text)
        indent = _indent(text)
        if not code:
            continue
        opens = not code.startswith(_ATTACHED + _CONTINUED)
        while blocks and blocks[-1][0] >= indent + (not opens):
            if code.startswith(("#", "/", "*")):
                break  # A comment's indentation says nothing.
            blocks.pop()
        anchors[number] = _digest(blocks[-1][1] if blocks else "", code)
        if code.startswith(_ATTACHED):
            waiting.append((indent, number))
        elif opens:
            blocks.append((indent, anchors[number]))
            while waiting and waiting[-1][0] >= indent:
                anchors[waiting.pop()[1]] += anchors[number]
    anchors.pop(0, None)
    # Twins in one block are numbered, out of how many: a new twin must not pass for an old one.
    twins = defaultdict(list)
    for number, anchor in anchors.items():
        twins[anchor].append(number)
    return {
        number: f"{anchor} {index}/{len(numbers)}"
        for anchor, numbers in twins.items()
        for index, number in enumerate(numbers)
    }
