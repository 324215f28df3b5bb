"""`moot fix`: puts suggested fixes in the work tree, once they fit and have passed their trial."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from moot.change.git import Repository
from moot.change.git_trees import CommitTree
from moot.change.load import load_change
from moot.change.patterns import matcher
from moot.change.skips import is_lock
from moot.config import load_config
from moot.council.fix.file_edits import AlreadyApplied, FileDraft, Replacement
from moot.council.fix.try_in_sandbox import Contents, Trial, Trials
from moot.errors import UsageError
from moot.findings import Issue
from moot.sandbox import SandboxError
from moot.store.history import History, Past
from moot.synthesis.fixes import NoFix, replacement
from moot.workspace.runner import Runner


class Offer(NamedTuple):
    """One reviewer's fix, at its place in the work tree."""

    reviewer: str
    draft: FileDraft
    edit: Replacement


@dataclass
class Attempt:
    """What became of one issue."""

    past: Past
    issue: Issue
    offers: list[Offer] = field(default_factory=list)
    applied: Offer | None = None
    refusal: NoFix | None = None
    trial: Trial | None = None


FixBatch = Sequence[tuple[Attempt, Offer]]


async def apply_fixes(
    root: Path,
    wanted: Sequence[tuple[Past, Issue]],
    config: Path | None,
    run: bool,
    tell: Callable[[str], None],
) -> list[Attempt]:
    """Nothing is written until every trial is over. `tell` gets notes and progress."""
    repository = Repository.find(root)
    if repository and not repository.has_work_tree:
        raise UsageError("there is no work tree here; run moot fix in one")
    drafts: dict[str, FileDraft] = {}
    pasts = {past.number: past for past, _ in wanted}
    kept = {number: History(root).texts(past) for number, past in pasts.items()}

    def reviewed(past: Past, path: str) -> str | None:
        if path not in kept[past.number] and repository and past.origin and past.origin.head:
            kept[past.number] |= CommitTree(repository, past.origin.head).read([path])
        return kept[past.number].get(path)

    attempts = [Attempt(past, issue) for past, issue in wanted]
    for attempt in attempts:
        try:
            text = reviewed(attempt.past, attempt.issue.path or "")
            attempt.offers = _offers(attempt, root, text, drafts)
        except NoFix as refusal:
            attempt.refusal = refusal
    ready = [attempt for attempt in attempts if attempt.offers]
    async with _trials(repository if run and ready else None, config, tell) as trials:
        await _choose(ready, partial(_accept, drafts=drafts, trials=trials, tell=tell))
    for draft in (draft for draft in drafts.values() if draft.edits):
        try:
            draft.save()
        except NoFix as refusal:
            for attempt in (it for it in ready if it.applied and it.applied.draft is draft):
                attempt.applied, attempt.refusal = None, refusal
    return attempts


def _offers(
    attempt: Attempt, root: Path, reviewed: str | None, drafts: dict[str, FileDraft]
) -> list[Offer]:
    """In the order of the findings. If none fits, it raises the first one's refusal."""
    issue, path = attempt.issue, attempt.issue.path or ""
    if issue in attempt.past.report.fixed:
        raise NoFix("a review has since shown it fixed")
    if path.lower().endswith(".ipynb") or is_lock(path):
        raise NoFix("reviewers see a notebook or a lock file rewritten, so no fix fits it")
    offers: dict[Replacement, Offer] = {}
    refusals = []
    for finding in [it for it in issue.findings if it.fix] or issue.findings:
        try:
            fix = replacement(issue, finding)
            draft = drafts[path] = drafts.get(path) or FileDraft(root, path)
            edit = draft.edit(issue.code, fix, reviewed)
            offers.setdefault(edit, Offer(finding.reviewer, draft, edit))
        except AlreadyApplied:
            raise
        except NoFix as refusal:
            refusals.append(refusal)
    if not offers:
        raise refusals[0]
    return [*offers.values()]


async def _choose(ready: Sequence[Attempt], accept: Callable[[FixBatch], Awaitable[bool]]) -> None:
    for attempt in ready:
        for offer in attempt.offers:
            if await accept([(attempt, offer)]):
                break
    # One proof or test may need two fixes.
    failed = [(it, it.offers[0]) for it in ready if it.trial and not it.applied]
    if len(failed) > 1:
        await accept(failed)


async def _accept(
    group: FixBatch,
    drafts: dict[str, FileDraft],
    trials: Trials | None,
    tell: Callable[[str], None],
) -> bool:
    """Add all of these to their drafts, or none. A group that fails keeps its members' reasons."""
    alone = group[0][0] if len(group) == 1 else None
    edits = {path: list(draft.edits) for path, draft in drafts.items()}
    for _, offer in group:
        others = edits[offer.draft.path]
        if any(offer.edit.overlaps(other) and offer.edit != other for other in others):
            if alone:
                alone.refusal = NoFix(
                    "it overlaps another fix; review again, then fix what is left"
                )
            return False
        others.append(offer.edit)
    trial = None
    if trials:
        tell(f"trying the fix for {' and '.join(attempt.issue.id for attempt, _ in group)}")
        before: Contents = {path: it.content(it.edits) for path, it in drafts.items()}
        after = {path: it.content(edits[path]) for path, it in drafts.items()}
        trial = await trials.run([attempt.issue for attempt, _ in group], before, after)
    if trial and not trial.passed:
        if alone:
            alone.trial, alone.refusal = trial, NoFix(f"it was tried, and {trial}")
        return False
    for attempt, offer in group:
        offer.draft.edits.append(offer.edit)
        attempt.applied, attempt.refusal, attempt.trial = offer, None, trial
    return True


@asynccontextmanager
async def _trials(
    repository: Repository | None, explicit: Path | None, tell: Callable[[str], None]
) -> AsyncIterator[Trials | None]:
    """None without a trusted `[run]`."""
    if repository is None:
        yield None
        return
    # With no arguments, the new side is always the work tree.
    change = load_change(repository)
    config, notes, untrusted = load_config(repository.root, change, explicit)
    if not config.run:
        for note in notes if untrusted.run else ():
            tell(note)
        yield None
        return
    runner = Runner(change, config.run, repository.root, matcher(config.ignore, "`ignore`"))
    try:
        with closing(runner):
            await runner.start()
            yield Trials(runner)
    except SandboxError as error:
        raise UsageError(
            f"nothing was applied, as no fix could be tried: {error}; --no-run applies them untried"
        ) from error
