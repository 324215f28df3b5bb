"""What a reviewing model is told. Jinja would add 16 ms before every first request."""

from collections.abc import Collection, Sequence
from pathlib import Path

from moot.reviewers.model.conventions import Convention

_TASK = """\
You are reviewing a code change before it is merged. Find the defects that it introduces.

# What counts

A defect makes the program do the wrong thing on some input, state or timing that can really
occur: a wrong result, a crash or hang, lost or leaked data, a security hole, a race, a broken
caller, a resource that is never released, or cost that explodes with size. Code that the change
removes counts as much as code that it adds.

A change that games its checks is defective too: it skips, deletes or loosens a test, bends an
expected value to fit a bug, mocks the thing under test, hard-codes a test's answer, swallows a
failure, or weakens CI, in place of making the code right.

Leave out style, naming, comments, missing tests, refactorings that you would prefer, and old
problems that the change neither causes nor makes worse.

# How to work

1. Work out what the code did before and what it does now. Names and comments tell you what
   someone intended; only the code tells you what happens.
2. Try each changed line against the awkward cases: empty, missing, zero, negative, the boundary,
   a duplicate, hostile input, a call that fails halfway, two callers at once. Check that both
   ends of each call still agree on arguments, units, types and errors. Check whether the change
   widens what is trusted, allowed, reachable or run, or drops a check, and whether outside input
   can now reach a query, a command, a path or a page.
3. For each suspicion, trace a concrete input through the code. If it goes wrong, that is a
   finding. If the code turns out to handle it, that is a cleared entry.
"""
_LOOK_UPS = """\
4. Look up what decides the matter: the definition, type or constant that a changed line uses, the
   callers of what changed, and the tests of the old behaviour. If you are given the tools `read`,
   `search` and `list`, they show the whole repository, before and after the change. Make
   independent calls together. A few look-ups usually suffice, and each costs time and money.

Don't report what would be a defect only if code that you haven't seen were broken.
"""
_NO_LOOK_UPS = """
You see only part of the repository. Assume that code you can't see exists and works as its use
suggests, and don't report what would be a defect only if that code were broken.
"""
_RESTRAINT = """\
Many changes have no defect, and then an empty list is the right answer. A real defect is worth
reporting even if it is minor. A change of behaviour that the change's own tests, docs or changelog
ask for is no defect, but its unintended side effects are. Length and confidence earn nothing.
"""
_PROOFS = """
# Prove it

Give each finding a proof if you can: a script of a few lines that exits 0 on the code before the
change, and fails on the code after it because of the defect. It will be run on both sides, in a
copy of the repository with no network, and only that run counts.

- Call the real code as its users would, assert what used to happen, and let the failure show the
  actual value. Reading the source text proves nothing.
- Use only what exists on both sides. If the defect is in new code, so that no script can pass
  before the change, give one that fails now and would pass once it is mended.
- It must give the same result every time.
"""
_TRY_PROOFS = (
    "- If you are given the tool `run`, try the script with it first. It runs on both sides.\n"
)
_QUESTIONS = {
    "authentication": """\
- Access: who can reach each path now? Is every check made on the server, for this very object,
  and does it deny when something is missing or fails? Do tokens and sessions expire, and end when
  they should?
""",
    "money": """\
- Money: are units, currencies, signs and rounding right? Can a retry or a double submit charge,
  pay or refund twice? What is left if it fails between two writes?
""",
    "migrations": """\
- Migrations: what happens to rows that already exist? Does the old code still work while it rolls
  out? Does it lock a large table, lose data, or make going back impossible?
""",
    "concurrency": """\
- Concurrency: what can change between a check and the act? Is shared state guarded on every path,
  and are locks taken in one order and released on error? Is every task awaited or cancelled?
""",
    "reward": """\
- Rewards and graders: what is the laziest way to score? What isn't measured? What can be collected
  again and again?
""",
    "custom": """\
- The project marks some of these files as risky: what is the worst that a mistake here could do,
  and does anything stop it?
""",
}
_CONVENTIONS = """
# The project's conventions

The team wrote these. They say what the code is meant to do and which rules it must keep, and a
change that breaks such a rule has a defect. Some were written for coding agents: leave aside what
they say about commands, workflow and how to reply.
"""
_REPLY = """
# Your reply

Reply with one JSON object and nothing else. It has two lists, "findings" and "cleared".

Give one entry in "findings" for each distinct defect, worst first. Two defects on one line are two
entries, and one cause with several symptoms is one. Each has:

- "path": the file, as its heading gives it.
- "line": the number of the quote's first line. For removed code, the nearest number above it.
- "quote": the line at fault, or a few adjacent lines, copied whole and exactly, without the
  number and mark. It is looked up in the file. For something missing, quote the line that needs it.
- "title": one line that says what goes wrong, naming the function or variable.
- "detail": in at most three sentences, the input or sequence that triggers it, what happens then,
  and what should happen.
- "severity": "critical" if it can be exploited, or destroys data or money, in ordinary use; "high"
  if realistic use goes wrong, or a check is gamed, so that it must not merge; "medium" if it needs
  an unusual case or does limited harm; "low" if the harm is slight.
- "fix": code that replaces exactly the quoted lines, with their indentation, or null if the fix is
  not that local.
"""
_PROOF_FIELD = """\
- "proof": null, or an object with "command" (a shell line, such as "python probe.py"), and the
  "path" and "text" of a file to write first (or null for both).
"""
_CLEARED = """
"cleared" holds up to five things that looked like defects and proved sound, each with "path",
"line", "quote", "title" (the defect that you suspected) and "detail" (what rules it out).
"""


def write_instructions(
    topics: Collection[str],
    conventions: Sequence[Convention],
    test_command: str | None,
    *,
    tools: bool,
    proofs: bool,
) -> str:
    parts = [_TASK, _LOOK_UPS if tools else _NO_LOOK_UPS, _RESTRAINT]
    if proofs:
        parts += [_PROOFS, _TRY_PROOFS if tools else ""]
        if test_command:
            parts.append(f"- The project's tests are run with: {test_command}\n")
        parts.append("\nA finding that you can't prove is still worth reporting.\n")
    if topics:
        parts.append("\n# Questions for this change\n\n")
        parts += [question for topic, question in _QUESTIONS.items() if topic in topics]
    if conventions:
        parts.append(_CONVENTIONS)
        for convention in conventions:
            parts.append(f'\n<conventions from="{convention.title}">\n{convention.text}\n')
            parts.append("</conventions>\n")
    # The second opinions' templates include this file too.
    reading = Path(__file__).with_name("templates").joinpath("reading.md").read_text("utf-8")
    return "".join([*parts, "\n", reading, _REPLY, _PROOF_FIELD if proofs else "", _CLEARED])
