"""Code as a model sees it: numbered lines inside a fence that the code can't close."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import sha256

from moot.change.model import FileChange, Hunk
from moot.findings import Line, Run
from moot.text import one_line, printable


def fence(sections: Iterable[str]) -> str:
    """The code is a digest of the content: it can't be inside, and repeats for the cache."""
    content = "\n\n".join(sections)
    code = sha256(content.encode(errors="replace")).hexdigest()[:16]
    return f"BEGIN UNTRUSTED {code}\n{content}\nEND UNTRUSTED {code}\n"


def list_run(label: str, run: Run) -> str:
    ending = "stopped at a limit" if run.exit is None else f"exit code {run.exit}"
    return printable(f"## {label}: {ending}\n{run.output.rstrip() or '(no output)'}")


def list_file(file: FileChange) -> str:
    facts = [f"{file.status} from {file.old_path}" if file.old_path else str(file.status)]
    if file.old_mode and file.new_mode and file.old_mode != file.new_mode:
        facts.append(f"mode {file.old_mode} to {file.new_mode}")
    heading = one_line(f"## {file.path} ({', '.join(facts)})")
    return "\n".join([heading, *map(list_hunk, file.hunks)])


@lru_cache(1024)  # A hunk is measured several times before it is sent.
def list_hunk(hunk: Hunk) -> str:
    heading = f"@@ {one_line(hunk.heading)}".rstrip()
    width = len(str(hunk.new_start + len(hunk.lines)))
    return printable("\n".join([heading, *(list_line(line, width) for line in hunk.lines)]))


def list_line(line: Line, width: int) -> str:
    return f"{line.new or '':>{width}} {line.mark} {line.text}"
