"""What the seats are told, and how much of the change they read."""

from collections.abc import Sequence

from moot.change.model import Change, FileChange
from moot.config import Config
from moot.council.paths import PathRules
from moot.council.roster import Roster
from moot.models.base import Model, tokens
from moot.models.prices import ASSUMED_WINDOW, window_of
from moot.reviewers.model.brief import MAX_PART_TOKENS, Brief, Briefing, write_brief
from moot.reviewers.model.conventions import load_conventions
from moot.reviewers.model.listing import list_file
from moot.secrets import mask
from moot.store import dismissals
from moot.text import plural
from moot.workspace.files import Workspace

# A change this small fits any hosted model, which spares loading the price list to ask.
_SMALL_TOKENS = 2_000


def make_briefing(
    workspace: Workspace, change: Change, config: Config, intent: str | None, roster: Roster
) -> tuple[Briefing, list[str]]:
    """With a note for each file of guidelines that is missing."""
    guidelines = PathRules(config).guidelines()
    conventions, notes = load_conventions(
        change, guidelines, config.agent_files, workspace.withheld
    )
    briefing = Briefing(
        topics=roster.risk.topics if roster.risk else (),
        intent=intent,
        conventions=conventions,
        unnamed=(dismissals.FILE_NAME,),
        context_tokens=config.context_tokens,
        tools=config.tools and workspace.has_trees,
        proofs=workspace.runner is not None,
        test_command=mask(config.run.test) if config.run and config.run.test else None,
    )
    return briefing, notes


def brief_models(
    whole: Change,
    change: Change,
    new: Sequence[FileChange] | None,
    briefing: Briefing,
    models: Sequence[Model],
) -> Brief:
    """On `change`, a part of `whole`, or on only its `new` parts since the last review."""
    shown = change.files if new is None else new
    small = sum(tokens(list_file(file)) for file in shown if not file.skipped) < _SMALL_TOKENS
    brief = write_brief(whole, shown, briefing, min(_room(model, small) for model in models))
    if new is None:
        return brief
    what = (
        f"only what is new, in {plural(len(new), 'file')}" if new else "nothing, as nothing is new"
    )
    note = f"Since the last complete review, models read {what}. --full reads it all."
    return brief._replace(notes=[note, *brief.notes])


def linters_brief(change: Change, briefing: Briefing) -> str:
    """A linter reads all of the change every time, or it would seem to find less."""
    room = 2 * MAX_PART_TOKENS
    return write_brief(change, change.files, briefing._replace(tools=False), room).text


def _room(model: Model, small: bool) -> int:
    """The tokens that a seat can read and still have room to reply."""
    reply = model.settings.max_output_tokens
    enough = 0 if small else MAX_PART_TOKENS * 4 // 3 + (reply or 0)
    window = window_of(model, enough) or ASSUMED_WINDOW
    return window - min(reply or window, window // 2)
