"""Everything that is settled before a word is sent. `--dry-run` stops here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from moot.change.model import Change, FileChange
from moot.change.patterns import matcher
from moot.config import FILE_NAME, Config, load_config
from moot.council import digests
from moot.council.briefing import brief_models, linters_brief, make_briefing
from moot.council.earlier_reviews import Memory, recall
from moot.council.options import Options, overridden
from moot.council.paths import PathRules, within
from moot.council.roster import Roster, choose_seats, is_due_a_council
from moot.council.seating import Seats, Unavailable
from moot.errors import UsageError
from moot.findings import Dismissal
from moot.models.base import Model
from moot.models.budget import SpendingCap
from moot.reviewers.base import Reviewer
from moot.reviewers.builtin import built_ins
from moot.reviewers.model.brief import Brief, Briefing
from moot.secrets import mask
from moot.store import dismissals
from moot.store.cache import ReplyCache
from moot.synthesis.evidence import BlockingRules
from moot.text import plural
from moot.workspace.files import Workspace
from moot.workspace.ignoring import apply_ignore

# A hook with no model has no need to load this.
if TYPE_CHECKING:
    from moot.reviewers.model.reviewer import ModelReviewer

_UNTRUSTED = (
    f"{FILE_NAME} names a council, but isn't trusted as it is now; read it, then run `moot trust` "
    "(in CI, give the main branch's copy with --config)"
)


class Plan(Struct, frozen=True):
    root: Path
    options: Options
    config: Config
    policy: BlockingRules
    workspace: Workspace
    change: Change
    """Masked, and without the files that --path leaves out."""
    narrowed: bool
    ignored: Callable[[str], bool]
    """Whether a file is under `ignore`, or outside --path."""
    roster: Roster
    brief: Brief
    models: "list[ModelReviewer]"
    reserves: "list[ModelReviewer]"
    checks: list[Reviewer]
    """Linters and the built-in reviewers."""
    chair: "ModelReviewer | None"
    memory: Memory
    dismissals: list[Dismissal]
    cache: ReplyCache | None
    notes: list[str]
    gaps: list[str]
    """What already makes the review incomplete."""


def make_plan(unmasked: Change, root: Path, options: Options, need_keys: bool = True) -> Plan:
    wanted = filter(None, [*options.seats, options.council, options.chair])
    config, notes, untrusted = load_config(root, unmasked, options.config, wanted)
    config = overridden(config, options)
    ignored = matcher(config.ignore, "`ignore`")
    workspace = _workspace(unmasked, root, config, ignored)
    chosen = within(options.only, root)
    change = _narrowed(workspace.change, chosen)
    # Masking can make an edit look like none, so risk goes by the real text.
    real = _narrowed(workspace.unmasked, chosen)
    if others := len(unmasked.files) - len(change.files):
        notes.append(f"Narrowed by --path: {plural(others, 'other file')} went unread.")

    seats = Seats(config, root, need_keys, named=[*options.seats, *filter(None, [options.chair])])
    roster = choose_seats(real, options.seats, options.council, config, seats.identify)
    models = [seats.model(name) for name in roster.names if not seats.is_linter(name)]
    linters = [name for name in roster.names if seats.is_linter(name)]
    if options.fork and models and all(isinstance(model, Unavailable) for model in models):
        models, roster = [], roster._replace(notes=(), why_no_model="a fork's run has no keys")
    elif models and all(file.skipped for file in change.files):
        models, roster = [], roster._replace(why_no_model="all is skipped")
    chose = options.seats or options.council or options.fork
    missing = not (models or chose) and is_due_a_council(real, untrusted, config.risky)

    briefing = Briefing()
    if models or linters:
        briefing, unfound = make_briefing(workspace, change, config, options.intent, roster)
        notes += unfound
    council = sorted((it.seat.name, it.settings.digest(it.fingerprint)) for it in models)
    basis = digests.digest(
        council, config, options.intent, [it.text for it in briefing.conventions]
    )
    memory = recall(change, root, options.ledger, basis)
    brief = Brief(change)
    if models:
        reuse = options.cache and not options.full and memory.ledger.basis == basis
        new = memory.new if reuse else None
        brief = brief_models(workspace.change, change, new, briefing, models)

    cache = ReplyCache() if options.cache else None
    budget = SpendingCap(config.max_cost, config.max_tokens)

    def timeout(own: float | None) -> float:
        return options.timeout or own or config.timeout

    def reviewer(model: Model) -> "ModelReviewer":
        from moot.models.client import Client
        from moot.reviewers.model.reviewer import ModelReviewer

        return ModelReviewer(Client(model, timeout(model.settings.timeout), budget), brief, cache)

    def linter(name: str) -> Reviewer:
        from moot.reviewers.linter import Linter

        brief = partial(linters_brief, change, briefing)
        return Linter(seats.seating(name), timeout(config.seats[name].timeout), brief)

    seated = {model.seat.name: reviewer(model) for model in models}
    chair = config.chair if roster.names else None
    in_force, broken = dismissals.load_dismissals(root, unmasked, options.accept_waivers)
    return Plan(
        root=root,
        options=options,
        config=config,
        policy=BlockingRules(PathRules(config).fail_on, not config.run or config.run.raise_proved),
        workspace=workspace,
        change=change,
        narrowed=bool(others),
        ignored=lambda path: ignored(path) or not chosen(path),
        roster=roster._replace(why_no_model=mask(roster.why_no_model)),
        brief=brief,
        models=[*seated.values()],
        reserves=[reviewer(seats.model(name)) for name in roster.reserves],
        checks=[
            *(map(linter, linters) if change.files else ()),
            *built_ins(config.run, config.risky, cache),
        ],
        chair=(seated.get(chair) or reviewer(seats.model(chair))) if chair else None,
        memory=memory,
        dismissals=[*in_force, *options.dismissals],
        cache=cache,
        notes=[*map(mask, roster.notes), *notes, *broken, *memory.notes, *brief.notes],
        gaps=[_UNTRUSTED] * missing,
    )


def _workspace(
    unmasked: Change, root: Path, config: Config, ignored: Callable[[str], bool]
) -> Workspace:
    def withheld(path: str) -> bool:
        # The dismissals' reasons say "this is fine", which talks models out of findings.
        return path == dismissals.FILE_NAME or ignored(path)

    def marked(file: FileChange) -> FileChange:
        if file.path == dismissals.FILE_NAME:
            return replace(file, skipped="moot's dismissals")
        return file

    files = tuple(marked(part) for file in unmasked.files for part in apply_ignore(file, ignored))
    runner = None
    if config.run and unmasked.files:
        from moot.workspace.runner import Runner

        runner = Runner(unmasked, config.run, root, withheld)
    return Workspace(replace(unmasked, files=files), withheld, runner)


def _narrowed(change: Change, chosen: Callable[[str], bool]) -> Change:
    files = tuple(file for file in change.files if chosen(file.path) or chosen(file.source))
    if len(files) == len(change.files):
        return change
    if not files:
        raise UsageError("--path matches no file of the change; check it, or leave it out")
    description = f"{change.description}, narrowed by --path"
    return replace(change, files=files, description=description, whole=False)
