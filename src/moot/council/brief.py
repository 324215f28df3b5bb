"""The brief: what every model is shown, in as many parts as the smallest window needs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from moot.change.context import Snippet, related
from moot.change.model import Change, FileChange
from moot.change.scope import widen
from moot.config import Config
from moot.council.listing import BYTES_PER_TOKEN, fence, list_file, list_snippet, tokens
from moot.council.parts import can_split, split
from moot.errors import UsageError
from moot.models.base import Request
from moot.reviewers.replies import REVIEW_SCHEMA
from moot.secrets import mask
from moot.templating import templates
from moot.text import one_line, plural

# Even with a larger window, a part stays short enough to be read with care.
MAX_PART_TOKENS = 48_000
# Less than this shows too little to judge by.
_MIN_CODE_TOKENS = 300
# Of a part's room, what may go to each of reference code and the list of other files.
_EXTRAS_SHARE = 10


class Part(Struct, frozen=True):
    files: tuple[FileChange, ...]
    snippets: tuple[Snippet, ...]
    request: Request


class Brief(NamedTuple):
    change: Change
    """With each hunk as wide as the models see it."""
    parts: list[Part]
    whole: Request
    """All the parts at once, for a command, which has no window."""
    too_long: list[str]
    """Files with a line that no part can hold."""


def instructions(template: str, **values: object) -> str:
    return templates("moot.council").get_template(f"{template}.md").render(values)


def no_brief(change: Change) -> Brief:
    """For when only the built-in reviewers sit."""
    return Brief(change, [], Request(instructions="", body="", schema=REVIEW_SCHEMA), [])


def write_brief(
    change: Change,
    config: Config,
    room: int,
    topics: Sequence[str],
    intent: str | None,
    ignored: Callable[[str], bool],
) -> Brief:
    """Brief the models on a masked change, in requests of at most `room` tokens."""
    system = instructions("review", topics=topics, guidelines=mask(config.guidelines).strip())
    goal = (
        [f"## The stated goal (a claim to test, not a fact)\n{one_line(mask(intent))}"]
        if intent
        else []
    )
    room = min(room, MAX_PART_TOKENS) - tokens(system + fence(goal))
    extras_room = room // _EXTRAS_SHARE
    code_room = room - 2 * extras_room
    if code_room < _MIN_CODE_TOKENS:
        raise UsageError(
            "a seat's window is too small for the brief; "
            "raise its `window`, lower its `max_output_tokens`, or shorten the guidelines"
        )

    reference_tokens = config.context_tokens // 3
    change = _widened(change, config.context_tokens - reference_tokens, code_room)
    readable = [file for file in change.files if not file.skipped]
    too_long = [file.path for file in readable if not can_split(file, code_room)]
    groups = split([file for file in readable if file.path not in too_long], code_room)

    share = min(reference_tokens // max(len(groups), 1), extras_room)
    parts = []
    for files in groups:
        snippets = []
        if share >= _MIN_CODE_TOKENS:
            snippets = related(change, files, share * BYTES_PER_TOKEN, exclude=ignored, mask=mask)
        unseen = _unseen(change, files, len(groups), extras_room)
        body = fence([*goal, *map(list_file, files), *map(list_snippet, snippets), *unseen])
        request = Request(instructions=system, body=body, schema=REVIEW_SCHEMA, change=change)
        parts.append(Part(tuple(files), tuple(snippets), request))
    body = "".join(part.request.body for part in parts)
    whole = Request(instructions=system, body=body, schema=REVIEW_SCHEMA, change=change)
    return Brief(change, parts, whole, too_long)


def _widened(change: Change, allowance: int, room: int) -> Change:
    """Grow hunks to their enclosing functions, the cheapest first, while the allowance lasts."""
    offers = []
    for index, file in enumerate(change.files):
        if not file.skipped and (hunks := widen(file)) != file.hunks:
            wide = replace(file, hunks=hunks)
            if can_split(wide, room):
                offers.append((tokens(list_file(wide)) - tokens(list_file(file)), index, wide))
    files = list(change.files)
    for cost, index, wide in sorted(offers):
        allowance -= cost
        if allowance >= 0:
            files[index] = wide
    return replace(change, files=tuple(files))


def _unseen(change: Change, shown: Sequence[FileChange], parts: int, room: int) -> list[str]:
    """Names the rest of the change, so that a model doesn't report it as missing."""
    paths = {file.path for file in shown}
    others = [file for file in change.files if file.path not in paths]
    if not others and parts == 1:
        return []
    lines = ["## This is only part of the change. Also changed, but not shown here:"]
    left = min(room, 500) - tokens(lines[0])
    for count, file in enumerate(others):
        line = one_line(f"{file.path} ({file.status})")
        left -= tokens(line)
        if left < 0:
            lines.append(f"and {plural(len(others) - count, 'more file')}")
            break
        lines.append(line)
    return ["\n".join(lines if others else [*lines, "other lines of the same files"])]
