"""The brief: what every model is shown, in as many parts as the smallest window needs."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.model import Change, FileChange
from moot.change.scope import can_widen, widen
from moot.errors import UsageError
from moot.models.base import Request, tokens
from moot.reviewers.model.conventions import MAX_TOKENS, Convention, select_conventions
from moot.reviewers.model.instructions import write_instructions
from moot.reviewers.model.listing import fence, list_file
from moot.reviewers.model.parts import can_split, split
from moot.reviewers.replies import PROVING_SCHEMA, REVIEW_SCHEMA
from moot.secrets import mask
from moot.syntax import is_test, language_of
from moot.text import one_line, plural

# Even with a larger window, a part stays short enough to be read with care.
MAX_PART_TOKENS = 48_000
# Less than this shows too little to judge by.
_MIN_CODE_TOKENS = 300
_OTHER_FILES_TOKENS = 500
# One part in this many of the window stays free for the tools' results.
_TOOLS_SHARE = 4
# Finding a function takes a parse, and a large change has far more than the allowance can show.
_PARSED_CHARS_PER_TOKEN = 16


class Briefing(NamedTuple):
    """What shapes a brief, besides the change."""

    topics: Sequence[str] = ()
    intent: str | None = None
    conventions: Sequence[Convention] = ()
    context_tokens: int = 0
    tools: bool = False
    proofs: bool = False
    test_command: str | None = None
    unnamed: Sequence[str] = ()
    """Files that are not even listed, so that editing them leaves cached replies good."""


class Part(NamedTuple):
    files: tuple[FileChange, ...]
    request: Request


class Brief(NamedTuple):
    change: Change
    """With each hunk as wide as the models see it."""
    parts: Sequence[Part] = ()
    tools: bool = False
    code_room: int = MAX_PART_TOKENS
    """The tokens of code that one request can hold."""
    too_long: Sequence[str] = ()
    """Files with a line that no part can hold."""
    notes: Sequence[str] = ()

    @property
    def text(self) -> str:
        """Every part in turn, with its instructions where they differ from the last."""
        pieces, last = [], None
        for _, request in self.parts:
            pieces += [request.instructions] * (request.instructions != last) + [request.body]
            last = request.instructions
        return "\n".join(pieces)


def write_brief(
    change: Change, shown: Sequence[FileChange], briefing: Briefing, window: int
) -> Brief:
    """Brief the models on `shown`, of a masked change, in requests of at most `window` tokens."""
    room = min(window - briefing.tools * window // _TOOLS_SHARE, MAX_PART_TOKENS)
    conventions_room = min(MAX_TOKENS, room // 5)

    def instructions(files: Sequence[FileChange]) -> tuple[str, list[str]]:
        chosen, cut = select_conventions(briefing.conventions, files, conventions_room)
        text = write_instructions(
            briefing.topics,
            chosen,
            briefing.test_command,
            tools=briefing.tools,
            proofs=briefing.proofs,
        )
        return text, cut

    readable = [file for file in shown if not file.skipped]
    heading = "## The stated goal (a claim to test, not a fact)"
    goal = [f"{heading}\n{one_line(mask(briefing.intent))}"] if briefing.intent else []
    room -= tokens(instructions(readable)[0] + fence(goal))
    others_room = min(room // 10, _OTHER_FILES_TOKENS)
    code_room = room - others_room
    if code_room < _MIN_CODE_TOKENS:
        raise UsageError(
            "a seat's window is too small for the brief; "
            "raise its `window`, lower its `max_output_tokens`, or shorten the guidelines"
        )

    # A file that is shown only in part is already cut around what is new.
    hunks = {file.path: file.hunks for file in change.files}
    whole = {file.path for file in readable if file.hunks == hunks[file.path]}
    change = _widened(change, whole, briefing.context_tokens, code_room)
    wide = {file.path: file for file in change.files if file.path in whole}
    readable = [wide.get(file.path, file) for file in readable]
    too_long = {file.path for file in readable if not can_split(file, code_room)}

    schema = PROVING_SCHEMA if briefing.proofs else REVIEW_SCHEMA
    listed = [file for file in change.files if file.path not in briefing.unnamed]
    parts, shortened = [], set()
    for files in split([file for file in readable if file.path not in too_long], code_room):
        system, cut = instructions(files)
        body = fence([*goal, *map(list_file, files), *_unseen(listed, files, others_room)])
        request = Request(instructions=system, body=body, schema=schema, change=change)
        parts.append(Part(tuple(files), request))
        shortened.update(cut)
    notes = [f"Cut short to fit the brief: {'; '.join(sorted(shortened))}."] if shortened else []
    return Brief(change, parts, briefing.tools, code_room, sorted(too_long), notes)


def _widened(change: Change, paths: set[str], allowance: int, room: int) -> Change:
    """Grow hunks to their enclosing functions, the cheapest first, while the allowance lasts."""
    edited = [it for it in enumerate(change.files) if it[1].path in paths and can_widen(it[1])]
    edited.sort(key=lambda it: (is_test(it[1].path), len(it[1].after or "")))
    offers, parsed = [], 0
    for index, file in edited:
        if parsed > allowance * _PARSED_CHARS_PER_TOKEN:
            break
        parsed += len(file.after or "") * bool(language_of(file.path))
        if (hunks := widen(file)) != file.hunks:
            wide = replace(file, hunks=hunks)
            if can_split(wide, room):
                offers.append((tokens(list_file(wide)) - tokens(list_file(file)), index, wide))
    files = list(change.files)
    for cost, index, wide in sorted(offers):
        allowance -= cost
        if allowance >= 0:
            files[index] = wide
    return replace(change, files=tuple(files))


def _unseen(files: Sequence[FileChange], shown: Sequence[FileChange], room: int) -> list[str]:
    """Names the rest of the change, so that a model doesn't report it as missing."""
    hunks = {file.path: file.hunks for file in shown}
    others = [file for file in files if hunks.get(file.path) != file.hunks]
    if not others:
        return []
    lines = ["## This is only part of the change. Also changed, but not shown here:"]
    left = room - tokens(lines[0])
    for count, file in enumerate(others):
        line = one_line(f"{file.path} ({'other lines' if file.path in hunks else file.status})")
        left -= tokens(line)
        if left < 0:
            lines.append(f"and {plural(len(others) - count, 'more file')}")
            break
        lines.append(line)
    return ["\n".join(lines)]
