"""`moot doctor`: tries a seat with a question that holds no code."""

import time
from collections.abc import Mapping

from msgspec import Struct

from moot.change.git import Repository, split_names
from moot.change.git_trees import WorkTree
from moot.change.model import Change, FileChange
from moot.errors import UsageError
from moot.models.base import Model, Request, SeatError, Seating
from moot.models.prices import ASSUMED_WINDOW, price_of, window_of
from moot.models.registry import make_model
from moot.models.retry import ask_with_retries
from moot.models.settings import SeatSettings
from moot.models.truncation import CURE, ollama_window
from moot.reviewers.linter import Linter
from moot.reviewers.replies import REVIEW_SCHEMA, read_review
from moot.workspace.files import Workspace

_INSTRUCTIONS = 'Reply with this JSON and nothing else: {"findings": [], "cleared": []}'
_BODY = "This checks the connection. There is no change to review."


class Diagnosis(Struct, frozen=True):
    name: str
    ok: bool
    detail: str
    """What is known of the seat, or what is wrong and its cure."""


async def examine(
    name: str,
    seats: Mapping[str, SeatSettings],
    environ: Mapping[str, str],
    repository: Repository | None,
    seconds: float,
) -> Diagnosis:
    try:
        if (settings := seats.get(name)) and settings.command and not settings.family:
            linter = Linter(Seating(name, settings, environ), seconds)
            return Diagnosis(name, True, await _try_command(linter, repository))
        reviewer = make_model(name, seats, environ)
        took = await _ask(reviewer, seconds)
        if reviewer.settings.kind == "ollama":
            await _require_room(reviewer.settings)
    except (UsageError, SeatError) as error:
        return Diagnosis(name, False, str(error))
    except Exception as error:  # noqa: BLE001 - a plug-in's bug is that seat's diagnosis
        return Diagnosis(name, False, f"crashed: {error!r}; report it to the seat's maker")
    window = window_of(reviewer)
    facts = [
        f"answered in {took:.1f} s",
        f"code goes to {reviewer.destination}",
        f"family {reviewer.seat.family}",
        f"window {window:,}" if window else f"window unknown ({ASSUMED_WINDOW:,} assumed)",
        *([] if price_of(reviewer) else ["price unknown"]),
    ]
    return Diagnosis(name, True, "; ".join(facts))


async def _require_room(settings: SeatSettings) -> None:
    """Ollama's default context holds our question, but few changes."""
    loaded = await ollama_window(settings, {})
    if loaded and loaded < (settings.window or ASSUMED_WINDOW):
        raise SeatError(f"Ollama gives it only {loaded:,} tokens, so it would cut briefs; {CURE}")


async def _try_command(reviewer: Linter, repository: Repository | None) -> str:
    """Run it as if one file that concerns it had changed."""
    if not (repository and repository.has_work_tree):
        return f"found {reviewer.destination}; not run, since this is not a repository"
    tracked = (FileChange(path=path) for path in split_names(repository.git("ls-files", "-z")))
    present = (file for file in tracked if (repository.root / file.path).is_file())
    sample = next(filter(reviewer.concerns, present), None)
    if sample is None:
        return f"found {reviewer.destination}; not run, since no tracked file matches its paths"
    change, started = Change(files=(sample,), head=WorkTree(repository)), time.monotonic()
    await reviewer.review(change, Workspace(change))
    took = time.monotonic() - started
    return f"{reviewer.destination} ran on {sample.path} in {took:.1f} s"


async def _ask(reviewer: Model, seconds: float) -> float:
    """How long a readable reply took."""
    request = Request(instructions=_INSTRUCTIONS, body=_BODY, schema=REVIEW_SCHEMA)
    started = time.monotonic()
    answer = await ask_with_retries(lambda: reviewer.ask(request), seconds)
    try:
        read_review(answer.text, reviewer.seat.name)
    except SeatError as error:
        cure = "choose a stronger model" if reviewer.settings.model else "have it print SARIF"
        raise SeatError(f"{error}; {cure}") from error
    return time.monotonic() - started
