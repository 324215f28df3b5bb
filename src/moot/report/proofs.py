"""What every writer says of a proof. The results are plain, untrusted text."""

import re
from typing import NamedTuple

from moot.findings import Finding, Issue, Proof, ProofStatus, Run, Severity
from moot.text import clipped, one_line

# A brief proof should fit on one screen with its issue.
_SCRIPT_LINES = 12
_OUTPUT_LINES = 4
_LINE_CHARS = 200
# These checks compare mixtures of the two sides.
_LABELS = {
    "code-not-mended": ("Before", "New tests, old code"),
    "hunk-untested": ("Hunk undone", "Whole change"),
}


class RunView(NamedTuple):
    label: str
    ending: str
    passed: bool
    output: str


class ProofView(NamedTuple):
    contrast: str
    """For a proved issue, one line: what used to happen, and what happens now."""
    meaning: str
    """What the runs count for, and why."""
    command: str
    path: str
    script: str
    sides: tuple[RunView, RunView]
    matters: bool
    """False for a model's script that shows nothing, which only `meaning` need mention."""


def view(issue: Issue, whole: bool = False) -> ProofView | None:
    if not (proof := issue.proof):
        return None
    # No finding offered the run of the old tests that comes with a `gaming` issue.
    author = next((it for it in issue.findings if _offers(it, proof)), None)
    by_check = author.reviewer == "tests" if author else "gaming" in issue.reviewers
    before, after = _LABELS.get((author and author.rule) or "", ("Before", "Now"))
    script = (proof.text or "") if proof.path else ""
    by_tests = f"{'Proved by the tests' if issue.proved else 'moot ran the tests'}. {proof.note}"
    return ProofView(
        contrast=_contrast(proof) if issue.proved else "",
        meaning=one_line(by_tests if by_check else _meaning(issue, proof, author)),
        command=proof.command if whole else _first_lines(proof.command),
        path=proof.path or "",
        script=script if whole else _first_lines(script),
        sides=(_side(before, proof.old, whole), _side(after, proof.new, whole)),
        matters=by_check or proof.status is not ProofStatus.UNPROVED,
    )


def _offers(finding: Finding, ran: Proof) -> bool:
    own = finding.proof
    return bool(own and (own.command, own.path, own.text) == (ran.command, ran.path, ran.text))


def _contrast(proof: Proof) -> str:
    if summary := one_line(proof.summary):
        return f"{clipped(summary, 2 * _LINE_CHARS)} ({one_line(proof.reader or 'its reader')})"
    return f"Before: {_gist(proof.old)}. Now: {_gist(proof.new)}."


def _meaning(issue: Issue, proof: Proof, author: Finding | None) -> str:
    script = f"{author.reviewer}'s script" if author else "the script"
    if issue.proved:
        rated = max(finding.severity.rank for finding in issue.findings)
        raised = rated == Severity.MEDIUM.rank and issue.severity is Severity.HIGH
        proved = "Proved, so raised from medium" if raised else "Proved"
        unread = "" if proof.reader else " No second seat read it."
        return f"{proved}: moot ran {script} on both sides.{unread}"
    if proof.note:
        return f"Not proved by {script}. {proof.note}"
    if proof.status is ProofStatus.FAILURE:
        return f"Not proved: {script} fails before the change too, as it would for new code."
    if proof.new.exit == 0:
        return f"Not proved: {script} passes after the change."
    return f"Not proved: {script} didn't finish before the change."


def _side(label: str, run: Run, whole: bool) -> RunView:
    output = _without_colour(run.output).rstrip() if whole else _excerpt(run)
    return RunView(label, _ending(run), run.exit == 0, output)


def _ending(run: Run) -> str:
    return {0: "passes", None: "didn't finish"}.get(run.exit, f"fails with exit {run.exit}")


def _excerpt(run: Run) -> str:
    lines, key = _key_line(run)
    count = 1 if run.exit == 0 else _OUTPUT_LINES
    first = max(min(key, len(lines) - count), 0)
    kept = [clipped(line, _LINE_CHARS) for line in lines[first : first + count]]
    before = "" if not first else "[…] " if count == 1 else "[…]\n"
    return before + "\n".join(kept) + ("\n[…]" if lines[first + count :] else "")


def _gist(run: Run) -> str:
    lines, key = _key_line(run)
    return _ending(run) + (f" ({clipped(one_line(lines[key]), 120)})" if lines else "")


def _key_line(run: Run) -> tuple[list[str], int]:
    """The output's lines, and the index of the last error's or else of the last."""
    # Test runners draw rules across the screen, which would crowd out the words between them.
    output = re.sub(r"([=_-])\1{7,}", r"\1\1\1", _without_colour(run.output))
    lines = [line.rstrip() for line in output.split("\n") if line.strip()]
    names_error = re.compile(r"(?:Error|Exception)(?: \[\w+\])?:").search
    errors = (index for index, line in enumerate(lines) if run.exit and names_error(line))
    return lines, max(errors, default=len(lines) - 1)


def _without_colour(output: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", output)


def _first_lines(text: str) -> str:
    lines = text.strip("\n").split("\n")
    kept = [clipped(line, _LINE_CHARS) for line in lines[:_SCRIPT_LINES]]
    more = len(lines) - len(kept)
    return "\n".join([*kept, f"[… {more:,} more]"] if more else kept)
