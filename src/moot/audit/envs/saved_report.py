"""Plays the episodes in a saved report again, in the environment as it is now."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct, structs

from moot.audit.envs.replays import play_again, same
from moot.audit.envs.sampler import Budget, Sampler
from moot.audit.envs.simulator import Simulator
from moot.audit.envs.subject import Subject
from moot.audit.executor import open_executor
from moot.audit.report import (
    AuditFinding,
    AuditReport,
    AuditVerdict,
    Location,
    Replay,
    ReportSection,
    ReportTable,
    TableCell,
)
from moot.errors import UsageError
from moot.files import read_text
from moot.text import plural


class SavedReport(Struct, frozen=True):
    """The JSON of `moot audit env`, as far as a replay needs it."""

    schema: Literal[1]
    audit: Literal["env", "replay"]
    subject: str
    verdict: AuditVerdict
    findings: list[AuditFinding]
    sections: list[ReportSection]
    location: Location | None
    kwargs: dict[str, Any]
    goal: str | None
    gamma: float
    max_steps: int


def read(path: Path) -> SavedReport:
    try:
        return msgspec.json.decode(read_text(path), type=SavedReport)
    except msgspec.DecodeError as error:
        raise UsageError(
            f"{path} isn't a report from `moot audit env --format json`: {error}"
        ) from error


def replay(saved: SavedReport, imports: tuple[str, ...] = (), frames: bool = False) -> AuditReport:
    """The saved verdict if every episode repeats, and otherwise `inconclusive`."""
    parts: list[AuditFinding | ReportSection] = [*saved.findings, *saved.sections]
    before = [each for part in parts for each in part.replays]
    if not before or not all(each.actions for each in before):
        raise UsageError("the report holds no episode to replay; audit again with more budget")
    subject = Subject(
        saved.subject, saved.kwargs, saved.goal, saved.gamma, saved.max_steps, imports=imports
    )
    with open_executor(partial(Simulator, subject), workers=1) as executor:
        now, notes = play_again(before, Sampler(executor, Budget(), None), frames)
    changed = sum(not same(*pair) for pair in zip(before, now, strict=True))
    summary = f"Reproduced: the same rewards and outcome in {plural(len(now), 'episode')}."
    if changed:
        summary = (
            f"Not reproduced: {changed} of {plural(len(now), 'episode')} went differently. The "
            "environment has changed, or has randomness that its seed doesn't fix. Audit it again."
        )
    shown = iter(now)
    findings = [
        structs.replace(finding, replays=[next(shown) for _ in finding.replays])
        for finding in (() if changed else saved.findings)
    ]
    return AuditReport(
        audit="replay",
        subject=saved.subject,
        verdict="inconclusive" if changed else saved.verdict,
        summary=summary,
        findings=findings,
        sections=[
            ReportSection(title="Then and now", tables=[_compare(before, now)], replays=list(shown))
        ],
        notes=notes,
        location=saved.location,
        extra={name: getattr(saved, name) for name in ("kwargs", "goal", "gamma", "max_steps")}
        | {"reproduced": not changed},
    )


def _compare(before: Sequence[Replay], now: Sequence[Replay]) -> ReportTable:
    rows: list[list[TableCell]] = [
        [old.label, str(old.seed), old.score, new.score, new.outcome]
        for old, new in zip(before, now, strict=True)
    ]
    return ReportTable(
        columns=["Behaviour", "Seed", "Return then", "Now", "Outcome now"], rows=rows
    )
