"""`moot merge`: merges reviews that other tools wrote to files."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import webencodings
from msgspec.structs import replace

from moot.change.limits import MAX_PATCH_BYTES
from moot.change.model import Change
from moot.config import load_config
from moot.council.earlier_reviews import remember
from moot.council.options import Options, overridden
from moot.council.paths import PathRules
from moot.council.second_opinions.stray_remarks import as_finding, unrated
from moot.errors import UsageError
from moot.findings import Role, Seat, Severity
from moot.models.base import SeatError
from moot.report.model import Report, SeatReport
from moot.report.summary import summarise
from moot.reviewers.base import Review
from moot.reviewers.masking import mask_reply
from moot.reviewers.sarif import is_sarif, read_report
from moot.secrets import mask, mask_change
from moot.store.dismissals import load_dismissals
from moot.synthesis import merge
from moot.synthesis.evidence import BlockingRules, is_unsettled, judged
from moot.synthesis.families import family_of
from moot.text import plural
from moot.workspace.files import Workspace


def merge_recorded(
    files: Mapping[Path, bytes],
    change: Change | None,
    root: Path,
    fail_on: Severity | None,
    accept_waivers: bool,
) -> Report:
    # Without a change there is no base side, so only trusted settings and waivers apply.
    subject = change or Change(files=(), description=plural(len(files), "saved review"))
    config, notes, _ = load_config(root, subject)
    config = overridden(config, Options(fail_on=fail_on))
    policy = BlockingRules(PathRules(config).fail_on)
    dismissals, broken = load_dismissals(root, subject, accept_waivers)
    masked = mask_change(subject)

    stems = Counter(path.stem for path in files)
    names = {path: path.stem if stems[path.stem] == 1 else str(path) for path in files}
    reviews = {names[path]: _read(path, data, names[path], root) for path, data in files.items()}
    roles = {names[path]: _role(data, reviews[names[path]]) for path, data in files.items()}
    seats = {name: Seat(name, family_of(name), role) for name, role in roles.items()}
    issues = merge(
        [finding for review in reviews.values() for finding in review.findings],
        seats.values(),
        cleared=[entry for review in reviews.values() for entry in review.cleared],
        change=masked if change else None,
        texts=Workspace(subject).outside_texts(
            it.path for review in reviews.values() for it in review.findings if it.path
        ),
        fail_on=config.fail_on,
        dismissals=dismissals,
    )
    issues = [judged(it, seats, policy) for it in issues]
    # No model is called, so nobody can say whether a remark reports a defect.
    remarks = [
        as_finding(name, remark, unrated(config.fail_on))
        for name, review in reviews.items()
        for remark in review.unparsed
    ]
    issues += merge(remarks, (), change=masked, dismissals=dismissals)
    unsettled = sum(is_unsettled(issue, policy) for issue in issues)
    gaps = [f"{plural(unsettled, 'claim')} could not be read or placed; check each, or dismiss it"]
    reported = [
        SeatReport(name=it.name, family=it.family, role=it.role, cost=None) for it in seats.values()
    ]
    report = summarise(masked, reported, issues, fail_on=config.fail_on, gaps=gaps[:unsettled])
    report = replace(report, notes=(*(notes if change else ()), *broken, *report.notes))
    return remember(report, root)


def _read(path: Path, data: bytes, name: str, root: Path) -> Review:
    if len(data) > MAX_PATCH_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_PATCH_BYTES >> 20} MiB; split it")
    try:
        return mask_reply(read_report(data, name, root), Review)
    except SeatError as error:
        cure = "give SARIF 2.1.0 or moot's reply format"
        raise UsageError(mask(f"{path}: {error}; {cure}")) from error


def _role(data: bytes, review: Review) -> Role:
    """SARIF, and findings with rule ids, come from a linter, which no model overrules."""
    by_rule = all(finding.rule for finding in review.findings)
    is_linter = by_rule and (review.findings or is_sarif(webencodings.decode(data, "utf-8")[0]))
    return Role.COMMAND if is_linter else Role.MODEL
