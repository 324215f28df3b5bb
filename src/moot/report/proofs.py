"""What every writer says of a proof. The results are plain, untrusted text."""

import re
from typing import NamedTuple

from moot.findings import Finding, Issue, Proof, ProofStatus, Run, Severity
from moot.text import clipped, one_line

_SCRIPT_LINES = 12
_OUTPUT_LINES = 4
_LINE_CHARS = 200
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_RULE = re.compile(r"([=_-])\1{7,}")
_ERROR = re.compile(r"(?:Error|Exception)(?: \[\w+\])?:")
# These checks compare mixtures of the two sides.
_SIDES = {
    "code-not-mended": ("Before", "New tests, old code"),
    "hunk-untested": ("Hunk undone", "Whole change"),
}


class RunView(NamedTuple):
    label: str
    ending: str
    passed: bool
    output: str


class ProofView(NamedTuple):
    """A proof as it is shown."""

    contrast: str
    """For a proved issue, one line: what used to happen, and what happens now."""
    standing: str
    """What the runs count for, and why."""
    command: str
    path: str
    script: str
    sides: tuple[RunView, RunView]
    matters: bool
    """False for a model's script that shows nothing, which only `standing` need mention."""


def account(issue: Issue, brief: bool = True) -> ProofView | None:
    if not (proof := issue.proof):
        return None
    author = _author(issue, proof)
    by_check = author.reviewer == "tests" if author else "gaming" in issue.reviewers
    before, after = _SIDES.get((author and author.rule) or "", ("Before", "Now"))
    script = (proof.text or "") if proof.path else ""
    return ProofView(
        contrast=_contrast(proof) if issue.proved else "",
        standing=one_line(_of_check(proof) if by_check else _of_model(issue, proof, author)),
        command=_start(proof.command) if brief else proof.command,
        path=proof.path or "",
        script=_start(script) if brief else script,
        sides=(_side(before, proof.old, brief), _side(after, proof.new, brief)),
        matters=by_check or proof.status is not ProofStatus.UNPROVED,
    )


def _author(issue: Issue, proof: Proof) -> Finding | None:
    """None for the run of the old tests that comes with a `gaming` finding."""
    script = (proof.command, proof.path, proof.text)
    offered = ((it, it.proof) for it in issue.findings if it.proof)
    return next((it for it, own in offered if (own.command, own.path, own.text) == script), None)


def _contrast(proof: Proof) -> str:
    if proof.summary.strip():
        return f"{clipped(one_line(proof.summary), 400)} ({one_line(proof.reader or 'its reader')})"
    return f"Before: {_gist(proof.old)}. Now: {_gist(proof.new)}."


def _of_check(proof: Proof) -> str:
    proved = proof.status is ProofStatus.REGRESSION
    return f"{'Proved by the tests' if proved else 'moot ran the tests'}. {proof.note}"


def _of_model(issue: Issue, proof: Proof, author: Finding | None) -> str:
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
        why = "fails before the change too, as it would for new code"
    elif proof.new.exit == 0:
        why = "passes after the change"
    else:
        why = "didn't finish before the change"
    return f"Not proved: {script} {why}."


def _side(label: str, run: Run, brief: bool) -> RunView:
    output = _COLOUR.sub("", run.output).rstrip()
    if brief:
        lines = _lines(run)
        count = 1 if run.exit == 0 else _OUTPUT_LINES
        first = max(min(_telling(run, lines), len(lines) - count), 0)
        kept = [clipped(line, _LINE_CHARS) for line in lines[first : first + count]]
        output = "\n".join(kept)
        if first:
            output = f"[…] {output}" if count == 1 else f"[…]\n{output}"
        if lines[first + count :]:
            output += "\n[…]"
    return RunView(label, _ending(run), run.exit == 0, output)


def _ending(run: Run) -> str:
    return {0: "passes", None: "didn't finish"}.get(run.exit, f"fails with exit {run.exit}")


def _gist(run: Run) -> str:
    lines = _lines(run)
    said = f" ({clipped(one_line(lines[_telling(run, lines)]), 120)})" if lines else ""
    return _ending(run) + said


def _lines(run: Run) -> list[str]:
    """Without the rules that test runners draw across the screen."""
    output = _RULE.sub(r"\1\1\1", _COLOUR.sub("", run.output))
    return [line.rstrip() for line in output.split("\n") if line.strip()]


def _telling(run: Run, lines: list[str]) -> int:
    """The last line, unless a failure names its error earlier, above a stack trace."""
    errors = [number for number, line in enumerate(lines) if run.exit and _ERROR.search(line)]
    return errors[-1] if errors else len(lines) - 1


def _start(text: str) -> str:
    lines = text.strip("\n").split("\n")
    kept = [clipped(line, _LINE_CHARS) for line in lines[:_SCRIPT_LINES]]
    more = len(lines) - len(kept)
    return "\n".join([*kept, f"[… {more:,} more]"] if more else kept)
