"""Tells kinds of file apart, and turns a file's bytes into the text that a diff numbers."""

import codecs
import re
from pathlib import PurePosixPath

from moot.change.limits import MAX_FILE_BYTES
from moot.syntax.trees import language_of

# Besides the languages that have a grammar.
_CODE_SUFFIXES = """
    .asm .bat .cfg .clj .cmake .cmd .conf .erl .fish .fs .gradle .groovy .htm .html .ini .ipynb .jl
    .jsp .m .mk .ml .mm .pl .pm .properties .proto .ps1 .psm1 .pyx .r .sql .svelte .tcl .toml .vb
    .vbs .vue .xml .zig .zsh
"""
_CODE_NAMES = "dockerfile containerfile makefile gemfile jenkinsfile justfile rakefile vagrantfile"


def is_code(path: str, data: bytes = b"") -> bool:
    """Whether the name or a `#!` line says that some program will run this file's text."""
    name = PurePosixPath(path.lower())
    return (
        language_of(path) is not None
        or name.suffix in _CODE_SUFFIXES.split()
        or name.name in _CODE_NAMES.split()
        or data.startswith(b"#!")
    )


def is_test(path: str) -> bool:
    return bool(re.search(r"(^|/)(tests?|spec|__tests__)/|(^|/)test_|[._](test|spec)\.\w+$", path))


def is_comment(line: str) -> bool:
    """Whether a line looks like nothing but a comment, in most languages."""
    return line.lstrip().startswith(("# ", "//", "/*", "* "))


def text_of(path: str, data: bytes) -> str | None:
    """The text with LF line endings, or None if it is too large or truly binary.

    Git calls a file binary for one NUL byte, but interpreters run it all the same.
    """
    if len(data) > MAX_FILE_BYTES:
        return None
    nuls = data.count(0)
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and nuls > len(data) / 4
    text = data.decode("utf-16" if wide else "utf-8", errors="backslashreplace")
    junk = text.count("\0") + text.count("\\x")
    if nuls and junk > len(text) * (0.25 if is_code(path, data) else 0.01):
        return None
    return "\n".join(line.rstrip("\r") for line in text.split("\n")) if "\r" in text else text


def lines_of(text: str) -> list[str]:
    """The lines as git counts them: only LF ends one."""
    return text.removesuffix("\n").split("\n") if text else []
