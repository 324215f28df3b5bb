"""A council that sat elsewhere: merges reviews that other tools wrote to files."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from moot.change.limits import MAX_PATCH_BYTES
from moot.change.model import Change
from moot.config import load_config
from moot.council.masking import mask_reply
from moot.council.pipeline import remember
from moot.errors import UsageError
from moot.findings import Role, Seat, Severity
from moot.models.base import SeatError
from moot.report.model import Report, SeatReport
from moot.report.summary import summarise
from moot.reviewers.base import Review
from moot.reviewers.sarif import read_report
from moot.secrets import mask, mask_change
from moot.store.dismissals import load_dismissals
from moot.store.history import History
from moot.synthesis import merge
from moot.synthesis.families import family_of
from moot.text import plural


def merge_recorded(
    files: Mapping[Path, bytes],
    change: Change | None,
    root: Path,
    fail_on: Severity | None,
    accept_waivers: bool,
) -> Report:
    # Without a change there is no base side, so only trusted settings and waivers apply.
    subject = change or Change(files=(), description=plural(len(files), "saved review"))
    config, notes = load_config(root, subject)
    fail_on = fail_on or config.fail_on
    masked = mask_change(subject)

    stems = Counter(path.stem for path in files)
    names = {path: path.stem if stems[path.stem] == 1 else str(path) for path in files}
    reviews = {names[path]: _read(path, data, names[path], root) for path, data in files.items()}
    seats = [Seat(name, family_of(name), _role(review)) for name, review in reviews.items()]
    issues = merge(
        [finding for review in reviews.values() for finding in review.findings],
        seats,
        cleared=[entry for review in reviews.values() for entry in review.cleared],
        change=masked if change else None,
        fail_on=fail_on,
        dismissals=load_dismissals(root, subject, accept_waivers),
    )
    reported = [SeatReport(name=it.name, family=it.family, role=it.role, cost=None) for it in seats]
    report = summarise(masked, reported, issues, fail_on=fail_on)
    report = replace(report, notes=(*(notes if change else ()), *report.notes))
    return remember(report, History(root))


def _read(path: Path, data: bytes, name: str, root: Path) -> Review:
    if len(data) > MAX_PATCH_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_PATCH_BYTES >> 20} MiB; split it")
    try:
        return mask_reply(read_report(data, name, root), Review)
    except SeatError as error:
        cure = "give SARIF 2.1.0 or moot's reply format"
        raise UsageError(mask(f"{path}: {error}; {cure}")) from error


def _role(review: Review) -> Role:
    """Findings with rule ids come from a linter, which no model overrules."""
    by_rule = review.findings and all(finding.rule for finding in review.findings)
    return Role.COMMAND if by_rule else Role.MODEL
