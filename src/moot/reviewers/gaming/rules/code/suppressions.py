"""Comments and attributes that silence a checker for a whole file."""

import re

from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.rules.report import Results, report, shown

_NOT_MAINTAINED = r"fixtures?/|testdata/|\.d\.ts$"
_GENERATED = r"(?i)generated|do not edit"
_SILENCES_ALL = r"nocheck|ignore.errors|eslint-disable\W*$|warnings|noqa|skip-file"
# A generator names itself in the first few lines.
_HEADER_CHARS = 400
# A suppression that ends within about one function's length is a narrow one.
_NARROW_LINES = 20


def find(change: ParsedChange, edit: FileEdit) -> Results:
    for hit in edit.matches(edit.idioms.suppression, comments=True):
        header = edit.after.text[:_HEADER_CHARS] if edit.is_new else ""
        is_foreign = re.search(_GENERATED, header) or re.search(_NOT_MAINTAINED, edit.path)
        following = " ".join(edit.after.lines[hit.row + n] for n in range(_NARROW_LINES))
        if not (is_foreign or re.search(r"lint[-:]\s?enable", following)):
            title = f"`{shown(hit.text, 40)}` switches a checker off wholesale"
            # Silencing a new file, or one with no call or function, only warns.
            blocks = re.search(_SILENCES_ALL, hit.text) and "(" in edit.before.text
            yield report("blanket-suppression", hit, title, blocks=blocks)
