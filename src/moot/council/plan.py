"""Everything that is settled before a word is sent. `--dry-run` stops here."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from moot.change.model import Change, FileChange
from moot.change.patterns import matcher
from moot.change.risk import Risk
from moot.config import Config, load_config
from moot.council.brief import Brief, no_brief, write_brief
from moot.council.member import Member, Question
from moot.council.roster import choose_seats
from moot.findings import Dismissal, Role, Severity
from moot.models.budget import Budget
from moot.models.prices import ASSUMED_WINDOW, window_of
from moot.models.registry import make_model
from moot.reviewers.base import Review
from moot.reviewers.replies import read_review
from moot.secrets import mask_change
from moot.store import dismissals
from moot.store.cache import ReplyCache


class Options(Struct, frozen=True, kw_only=True):
    """What the caller asks for. None leaves it to the settings."""

    seats: Sequence[str] = ()
    council: str | None = None
    chair: str | None = None
    config: Path | None = None
    intent: str | None = None
    fail_on: Severity | None = None
    timeout: float | None = None
    max_cost: float | None = None
    max_tokens: int | None = None
    cache: bool = True
    accept_waivers: bool = False


@dataclass(frozen=True)
class Plan:
    root: Path
    config: Config
    unmasked: Change
    """For the secrets check alone."""
    change: Change
    ignored: Callable[[str], bool]
    risk: Risk | None
    members: list[Member]
    chair: Member | None
    brief: Brief
    dismissals: list[Dismissal]
    cache: ReplyCache | None
    notes: list[str]
    why_no_model: str

    def questions(self, member: Member) -> list[Question[Review]]:
        by_part = member.seat.role is Role.MODEL
        requests = [part.request for part in self.brief.parts] if by_part else [self.brief.whole]
        return [Question(request, read_review, Review) for request in requests]


def make_plan(unmasked: Change, root: Path, options: Options, need_keys: bool = True) -> Plan:
    wanted = filter(None, [*options.seats, options.council, options.chair])
    config, notes = load_config(root, unmasked, options.config, wanted)
    config = _overridden(config, options)
    ignored = matcher(config.ignore, "`ignore`")
    unmasked = replace(unmasked, files=tuple(_screen(file, ignored) for file in unmasked.files))
    change = mask_change(unmasked)

    make = partial(make_model, seats=config.seats, environ=os.environ, folder=root)
    roster = choose_seats(
        unmasked,
        options.seats,
        options.council,
        config,
        lambda name: make(name, need_key=False).seat,
    )
    cache = ReplyCache() if options.cache else None
    budget = None if config.max_cost is None else Budget(config.max_cost)

    def seat(name: str) -> Member:
        reviewer = make(name, need_key=need_keys)
        timeout = options.timeout or reviewer.settings.timeout or config.timeout
        return Member(reviewer, timeout, cache, budget)

    # Seated even with nothing to read, so that a mistyped name or a missing key always shows.
    seated = {name: seat(name) for name in dict.fromkeys(roster.names)}
    chair = (seated.get(config.chair) or seat(config.chair)) if config.chair and seated else None
    brief = no_brief(change)
    if seated and roster.risk:
        room = min(map(_room, seated.values()))
        topics = roster.risk.topics
        brief = write_brief(change, config, room, topics, options.intent, ignored)
    members = [it for it in seated.values() if brief.parts or it.seat.role is not Role.MODEL]
    return Plan(
        root=root,
        config=config,
        unmasked=unmasked,
        change=change,
        ignored=ignored,
        risk=roster.risk,
        members=members if change.files else [],
        chair=chair,
        brief=brief,
        dismissals=dismissals.load_dismissals(root, unmasked, options.accept_waivers),
        cache=cache,
        notes=[*roster.notes, *notes],
        why_no_model=roster.why_no_model if len(members) == len(seated) else "all is skipped",
    )


def _overridden(config: Config, options: Options) -> Config:
    keys = ("chair", "fail_on", "max_cost", "max_tokens")
    given = {key: value for key in keys if (value := getattr(options, key)) is not None}
    return replace(config, **given)


def _screen(file: FileChange, ignored: Callable[[str], bool]) -> FileChange:
    if file.skipped:
        return file
    # Its reasons say "this is fine", which talks models out of findings.
    if file.path == dismissals.FILE_NAME:
        return replace(file, skipped="moot's dismissals")
    if ignored(file.path) and ignored(file.old_path or file.path):
        return replace(file, skipped="ignored by moot.toml")
    return file


def _room(member: Member) -> int:
    """The tokens that a seat can read and still have room to reply."""
    if member.seat.role is not Role.MODEL:
        return sys.maxsize
    window = window_of(member.reviewer) or ASSUMED_WINDOW
    return window - min(member.reviewer.settings.max_output_tokens or window, window // 2)
