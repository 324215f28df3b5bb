"""Whether a finding's suggested fix can stand in for its issue's lines, and as what text."""

from textwrap import indent

from moot.findings import Finding, Issue
from moot.text import printable

BOM = "\ufeff"


class NoFix(Exception):
    """The message says why, in words that follow "not applied: "."""


def replacement(issue: Issue, finding: Finding) -> str:
    """The text for exactly the whole lines of `issue.code`, without a final line ending."""
    if not (finding.fix and finding.fix.strip()):
        raise NoFix("no fix was suggested")
    first = issue.code[0].new if issue.code else None
    numbers = [line.new for line in issue.code]
    if not (issue.grounded and first and numbers == [*range(first, first + len(numbers))]):
        raise NoFix("its lines are not in the new code")
    code = "\n".join(line.text for line in issue.code).removeprefix(BOM)
    quote, fix = (
        text.replace("\r\n", "\n").strip("\n").removeprefix(BOM)
        for text in (finding.quote or "", finding.fix)
    )
    if "MASKED_SECRET" in code + fix:
        raise NoFix("it holds a masked secret")
    # A paraphrase or a part of a line is enough to place a finding, but not to replace the code.
    if _stripped(quote) != _stripped(code):
        raise NoFix("the reviewer didn't quote those lines exactly, so it may replace more or less")
    if printable(fix) != fix:
        raise NoFix("it holds control characters")
    if fix.lstrip().startswith("```") and "```" not in code:
        raise NoFix("it is Markdown, not code")
    fix = _indented(fix, quote, _margin(code))
    if fix == code:
        raise NoFix("it changes nothing")
    return fix


def _indented(fix: str, quote: str, margin: str) -> str:
    """Models often drop the margin: from every line, which can be undone, or from the first."""
    own = _margin(fix)
    # A reviewer that quoted the margin rightly means to move the lines in or out.
    meant = _margin(quote) == margin and (own or _stripped(fix) == _stripped(quote))
    if own == margin or (meant and len({*own, *margin}) == 1):
        return fix
    only_first = "\n" in fix and all(_margin(line) for line in fix.split("\n")[1:] if line)
    if own or _margin(quote) or only_first:
        raise NoFix("its indentation is unclear")
    return indent(fix, margin)


def _stripped(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n")]


def _margin(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]
