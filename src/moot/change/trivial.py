"""Proves that a file's change can't alter what any program does. Any doubt is a no."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from moot.change.model import FileChange, FileStatus
from moot.syntax.trees import language_of, parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_DOCUMENT = re.compile(
    r"(.*/)?(readme|changelog|changes|history|news|authors|contributors|contributing|licen[sc]e"
    r"|copying|notice|code_of_conduct)([._-][a-z_-]+\.(md|rst)|\.(md|markdown|rst|adoc|txt))?"
    r"|((.*/)?(docs?|documentation)/.+|[^/]+)\.(md|markdown|rst|adoc)"
)
# Text that steers a model, a build or a test, however much it looks like prose.
_STEERING = re.compile(
    r"(^|/)\.|prompt|instruction|rubric|persona\b|(^|/)(agents?|claude|gemini|qwen|copilot|skill"
    r"|conventions|guidelines|rules|system|judge|grader|ci|azure-pipelines|bitbucket-pipelines)"
    r"(\.\w+)+$|(^|/)(ci|skills|rules)/"
)
_PROMPT = re.compile(r"(?m)^[#>* ]*+(You are an? |Your (task|job|role) is )")
_TEST_DATA = re.compile(r"(^|/)(tests?|testdata|fixtures|templates)/")
# In a document, what readers will run, a site will execute, or only a model will see.
_CODE_IN_PROSE = re.compile(
    r"^[ \t]*+(```|~~~)(?s:.*?)(^[ \t]*+\1|\Z)"
    r"|^([ \t]*+)(\.\. (code|code-block|sourcecode|raw|\w*include)::.*|(?!\.\. ).*::)$"
    r"(\n[ \t]*+$|\n\3[ \t].*)*+"
    r"|^.*(>>> |<script|<iframe|<!--|\{[%{]|\| *+(sudo )?(ba|z)?sh\b).*",
    re.MULTILINE,
)
_INDENTED_CODE = re.compile(r"(?<=\n\n)(?:(?: {4}|\t).*\n?)++")
# A comment that a compiler, linter or test runner reads, or that ends sooner than it seems to.
_DIRECTIVE = re.compile(
    r"^[^\w\n]*+[a-z][\w.-]*+(?!://) ?[:=(]"
    r"|^#!|^//(export|line|extern) |\+build|<reference|@\w|>>>|```"
    r"|(?i:\b(no-?(qa|sec|lint|sonar|semgrep|cov|inspection)|pragma|generated|do not edit|moot"
    r"|(es|ts|style|swift|yaml|ox)lint|prettier|biome|istanbul|[cv]8 ignore|shellcheck|gitleaks"
    r"|clang-|lcov_|webpack|sourceMappingURL|fall-?through)|coding[:=]|__PURE__)"
    r"|\\u|\\$|\?>|\?\?/|[\x00-\x08\x0b-\x1f\x85\u2028-\u202e\u2066-\u2069]",
    re.MULTILINE,
)
# Files in which whole comments are code: cgo, script metadata, Go examples, Rust doctests.
_LIVE_COMMENTS = ('import "C"', "# /// ", "// Output:", "/// ```", "//! ```")
# Where white space means something that the tree doesn't show, only comments may change.
_FREE_FORM = ("javascript", "typescript", "tsx", "go", "rust", "java", "csharp", "json")
_VERBATIM = re.compile("string|char|heredoc|regex|jsx_text|scalar|preproc_(def|function_def|arg)")
_PLAIN_MODES = (None, "100644")


def is_document(path: str) -> bool:
    name = path.lower()
    return (
        bool(_DOCUMENT.fullmatch(name))
        and not _STEERING.search(name)
        and not _TEST_DATA.search(name)
    )


def triviality(file: FileChange) -> str | None:
    """What alone changes in the file, "prose" or "comments or formatting"; else None."""
    if is_document(file.path) and is_document(file.source):
        plain = file.old_mode in _PLAIN_MODES and file.new_mode in _PLAIN_MODES
        return "prose" if plain and _only_prose(file) else None
    edited = file.status is FileStatus.MODIFIED and file.old_mode == file.new_mode
    if edited and not _STEERING.search(file.path.lower()) and _same_program(file):
        return "comments or formatting"
    return None


def _only_prose(file: FileChange) -> bool:
    before = file.before or "\n".join(line.text for line in file.lines() if line.old)
    after = file.after or "\n".join(line.text for line in file.lines() if line.new)
    if _PROMPT.search(before) or _PROMPT.search(after):
        return False
    return _samples(file.source, before) == _samples(file.path, after)


def _samples(path: str, text: str) -> list[str]:
    patterns = [_CODE_IN_PROSE, _INDENTED_CODE] if path.endswith(".md") else [_CODE_IN_PROSE]
    return [found[0].rstrip() for pattern in patterns for found in pattern.finditer(text)]


def _same_program(file: FileChange) -> bool:
    before, after, language = file.before, file.after, language_of(file.path)
    # With equal text only line endings changed, and those break scripts.
    if not before or not after or before == after:
        return False
    if any(marker in before or marker in after for marker in _LIVE_COMMENTS):
        return False
    if not (old := parse(file.path, before)) or not (new := parse(file.path, after)):
        return False
    old_code = _without_comments(old, {line.old for line in file.removed()})
    new_code = _without_comments(new, {line.new for line in file.added()})
    if old_code is None or new_code is None or _words(old_code) != _words(new_code):
        return False
    if language == "python":
        return _same_python(before, after)
    if language not in _FREE_FORM and _filled_lines(old_code) != _filled_lines(new_code):
        return False
    return not old.find(kind="ERROR") and not new.find(kind="ERROR") and _same_tree(old, new)


def _without_comments(root: "SgNode", changed: set[int | None]) -> str | None:
    """The code alone, or None if a comment on a changed line may be a directive."""
    comments = list(_comments(root))
    for comment in comments:
        span = comment.range()
        touched = not changed.isdisjoint(range(span.start.line + 1, span.end.line + 2))
        if touched and _DIRECTIVE.search(comment.text()):
            return None
    return root.commit_edits([comment.replace(" ") for comment in comments])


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
            if a.is_leaf() or len(left) != len(right) or _VERBATIM.search(a.kind()):
                return False
            pairs += zip(left, right, strict=True)
    return True
