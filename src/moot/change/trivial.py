"""Proves that a file's change can't alter what any program does. Any doubt is a no."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from moot.change.model import FileChange, FileStatus
from moot.syntax import is_test, language_of
from moot.syntax.trees import MAX_PARSED_CHARS, parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_CONVENTIONAL = (
    "README|CHANGELOG|CHANGES|HISTORY|NEWS|AUTHORS|CONTRIBUTORS|CONTRIBUTING|LICEN[SC]E|COPYING"
    "|NOTICE|SECURITY|CODE_OF_CONDUCT"
)
_DOCUMENT = (
    rf"(.*/)?(({_CONVENTIONAL})(\.txt)?"
    rf"|(?i:(({_CONVENTIONAL})([._-][a-z_-]+)?|(docs?|documentation)/.+)\.(md|markdown|rst|adoc)))"
)
# Text that steers a model or a build, however much it looks like prose.
_STEERING = (
    r"(^|/)\.|prompt|instruction|rubric|persona\b|(^|/)(agents?|claude|gemini|qwen|copilot|skill"
    r"|conventions|guidelines|rules|system|judge|grader|ci|azure-pipelines|bitbucket-pipelines)"
    r"(\.\w+)+$|(^|/)(ci|skills|rules|templates|testdata|fixtures)/"
)
_NOT_A_DOCUMENT = r"(?m)\A#!|^[#>* ]*+(You are an? |Your (task|job|role) is )"
# In a document: front matter, samples, directives, and any line that may hold markup or a command.
_NOT_PROSE = (
    r"(?m)\A(---|\+\+\+)\n(?s:.*?)(^\1$|\Z)"
    r"|^[ \t>]*+(```|~~~)(?s:.*?)(^[ \t>]*+\3|\Z)"
    r"|^.*?(<!--(?s:.*?)(-->|\Z)|<(?i:script|style)(?s:.*?)(</|\Z)).*"
    r"|^(?P<indent>[ \t]*+)(?!\.\. (note|warning|version\w+|deprecated)::).*::.*"
    r"(\n[ \t]*+$|\n(?P=indent)[ \t].*)*+"
    r"|^.*>>> .*(\n.+)*+"
    r"|^(?!([^<{|$`\n]|`[^`{|\n]*+`|<https?://[^\s<>]*+>|[|$](?! *+(sudo )?(ba|z)?sh\b))*+$).*"
    r"|^.*javascript:.*"
)
_INDENTED_CODE = r"(?<=\n\n)(?:(?: {4}|\t).*\n?)++"
# A comment is inert if it is sentences: a space after its mark, a word first, and no symbols.
_WORDS = r"(?:https?://[\w./#?=&%-]++|[\w ,.;'’`()?!。、-]|(?<=\w)/(?=\w))"
_SENTENCES = (
    r"[ \t]*+(?:#|///?|/\*\*?|\*(?!/)|--)?(?: ++(?:(?:TODO|FIXME|NOTE):? )?"
    r"(?![A-Z]{2}|[a-z]++[A-Z])[^\W\d_]++(?![\w:(-]|\.\w)"
    rf"(?:{_WORDS}*+|(?: [\w']++){{2,}}+: {_WORDS}*+))? *+(?:\*/)?"
)
# The few directives that are spelled as sentences.
_DIRECTIVE = (
    r"(?i)\b(no(qa|sec|lint|sonar|sem|cov|insp)\w*|pragma|ignore|(dis|en)able|generated|globals?"
    r"|falls? ?through|keep$|notebook source|(en)?coding|do not edit)\b"
)
# Where white space means something that the tree doesn't show, only comments may change.
_FREE_FORM = ("javascript", "typescript", "tsx", "go", "rust", "java", "csharp", "json")
_VERBATIM = "string|char|heredoc|regex|jsx_text|scalar|preproc_(def|function_def|arg)"
_PLAIN_MODES = (None, "100644")


def is_document(path: str) -> bool:
    return bool(re.fullmatch(_DOCUMENT, path)) and not (
        re.search(_STEERING, path.lower()) or is_test(path)
    )


@lru_cache(maxsize=256)  # risk and the follow-up both ask, and it may take two parses
def triviality(file: FileChange) -> str | None:
    """What alone changes in the file, "prose" or "comments or formatting"; else None."""
    if is_document(file.path) and is_document(file.source):
        plain = file.old_mode in _PLAIN_MODES and file.new_mode in _PLAIN_MODES
        return "prose" if plain and _only_prose(file) else None
    edited = file.status is FileStatus.MODIFIED and file.old_mode == file.new_mode
    if edited and not re.search(_STEERING, file.path.lower()) and _same_program(file):
        return "comments or formatting"
    return None


def _only_prose(file: FileChange) -> bool:
    before = file.before or "\n".join(line.text for line in file.lines() if line.old)
    after = file.after or "\n".join(line.text for line in file.lines() if line.new)
    if re.search(_NOT_A_DOCUMENT, before) or re.search(_NOT_A_DOCUMENT, after):
        return False
    return _samples(file.source, before) == _samples(file.path, after)


def _samples(path: str, text: str) -> list[str]:
    patterns = [_NOT_PROSE, _INDENTED_CODE] if path.endswith(".md") else [_NOT_PROSE]
    return [found[0].rstrip() for pattern in patterns for found in re.finditer(pattern, text)]


def _same_program(file: FileChange) -> bool:
    before, after, language = file.before, file.after, language_of(file.path)
    if not before or not after or _bytes_differ(file, before, after) or not _may_be_same(file):
        return False
    if not (old := parse(file.path, before)) or not (new := parse(file.path, after)):
        return False
    old_code = _without_comments(old, {line.old for line in file.removed()})
    new_code = _without_comments(new, {line.new for line in file.added()})
    if old_code is None or new_code is None or _words(old_code) != _words(new_code):
        return False
    if language == "python":
        return _same_python(before, after)
    if language == "json":  # which has no comments, whatever its grammar allows
        return before.count("/") == after.count("/") and _same_tree(old, new)
    if language == "yaml" and re.search(r"[|>]\d?\+", after):  # keeps the blank lines after it
        return False
    if language not in _FREE_FORM and _filled_lines(old_code) != _filled_lines(new_code):
        return False
    return not old.find(kind="ERROR") and not new.find(kind="ERROR") and _same_tree(old, new)


def _bytes_differ(file: FileChange, before: str, after: str) -> bool:
    """Whether line endings or the encoding may have changed, which breaks scripts."""
    rewritten = {x.text for x in file.removed()} & {x.text for x in file.added()}
    marks = before.startswith("\ufeff"), after.startswith("\ufeff")
    return file.decoded or before == after or any(rewritten) or marks[0] != marks[1]


def _may_be_same(file: FileChange) -> bool:
    """Spares most changes a parse: their words differ before anything that may open a comment."""
    if len(file.before or "") > MAX_PARSED_CHARS or len(file.after or "") > MAX_PARSED_CHARS:
        return False
    removed, added = (
        [word for line in side for word in _words(re.split(r"#|//|/\*|--|^\s*\*", line.text)[0])]
        for side in (file.removed(), file.added())
    )
    return removed == added


def _without_comments(root: "SgNode", changed: set[int | None]) -> str | None:
    """The code alone, or None if a run of comments on or beside a changed line isn't inert."""
    comments = list(_comments(root))
    runs: list[list[SgNode]] = []
    for comment in comments:
        if not runs or comment.range().start.line > runs[-1][-1].range().end.line + 1:
            runs.append([])
        runs[-1].append(comment)
    for run in runs:
        lines = range(run[0].range().start.line, run[-1].range().end.line + 3)
        if not changed.isdisjoint(lines) and not all(_is_inert(it.text()) for it in run):
            return None
    return root.commit_edits([comment.replace(" ") for comment in comments])


def _is_inert(comment: str) -> bool:
    plain = all(re.fullmatch(_SENTENCES, line) for line in comment.split("\n"))
    return plain and not re.search(_DIRECTIVE, comment)


def _comments(root: "SgNode") -> Iterator["SgNode"]:
    # Grammars name their comments differently, and asking for a kind that one lacks is an error.
    end = 0
    for node in root.find_all(regex=r"^(#|//|/\*|--)"):
        if _is_comment(node) and node.range().start.index >= end:
            end = node.range().end.index
            yield node


def _is_comment(node: "SgNode") -> bool:
    return node.kind().endswith("comment")


def _words(code: str) -> list[str]:
    return re.findall(r"\w+", code)


def _filled_lines(code: str) -> list[str]:
    return [line.rstrip() for line in code.split("\n") if line.strip()]


def _same_python(before: str, after: str) -> bool:
    """By Python's own parser, since tree-sitter forgives bad indentation."""
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.dump(ast.parse(before.encode())) == ast.dump(ast.parse(after.encode()))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _same_tree(old: "SgNode", new: "SgNode") -> bool:
    pairs = [(old, new)]
    while pairs:
        a, b = pairs.pop()
        if a.kind() != b.kind():
            return False
        if a.text() != b.text():
            left, right = ([x for x in node.children() if not _is_comment(x)] for node in (a, b))
            if a.is_leaf() or len(left) != len(right) or re.search(_VERBATIM, a.kind()):
                return False
            pairs += zip(left, right, strict=True)
    return True
