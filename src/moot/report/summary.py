"""From issues and seats to a Report with its verdict line."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from moot.change.model import Change, FileChange
from moot.findings import Issue, Role, Severity
from moot.report.model import FileReport, Report, SeatReport
from moot.synthesis.verdict import decide
from moot.text import plural


def summarise(
    change: Change,
    seats: Sequence[SeatReport],
    issues: Sequence[Issue],
    *,
    fail_on: Severity,
    gaps: Sequence[str] = (),
    why_no_model: str | None = None,
    fixed: Sequence[Issue] = (),
) -> Report:
    """`gaps` are the reasons for which the review is incomplete."""
    models = [seat for seat in seats if seat.role is Role.MODEL]
    answered = [seat for seat in models if seat.status == "ok"]
    families = tuple(sorted({seat.family for seat in answered}))
    sentences = [_count(issues, fail_on, complete=not gaps)]
    mended = f"{plural(len(fixed), 'earlier issue is', 'earlier issues are')} fixed."
    sentences += [mended] if fixed else []
    if gaps:
        sentences.append(f"The review is incomplete: {'; '.join(gaps)}.")
    elif failed := len(models) - len(answered):
        sentences.append(f"{failed} of {plural(len(models), 'model')} failed.")
    if why_no_model and not models:
        sentences.append(f"No model read this change: {why_no_model}.")
    if why_no_model and not (change.files or issues or gaps):
        sentences = ["Nothing to review.", mended if fixed else ""]
    return Report(
        verdict=decide(issues, complete=not gaps),
        summary=" ".join(filter(None, sentences)),
        complete=not gaps,
        subject=change.description,
        fail_on=fail_on,
        families=families,
        notes=tuple(_family_notes(answered, families, issues)),
        files=tuple(map(_file, change.files)),
        reviewers=tuple(seats),
        issues=tuple(issues),
        fixed=tuple(fixed),
    )


def with_issues(report: Report, issues: Sequence[Issue]) -> Report:
    """The review as it would have ended with these issues in place of its own."""
    was, now = (_count(it, report.fail_on, report.complete) for it in (report.issues, issues))
    verdict, summary = decide(issues, report.complete), report.summary.replace(was, now, 1)
    return replace(report, issues=tuple(issues), verdict=verdict, summary=summary)


def _count(issues: Sequence[Issue], fail_on: Severity, complete: bool) -> str:
    standing = [issue for issue in issues if not issue.dismissed]
    blocking = sum(issue.blocking for issue in standing)
    if blocking:
        count = plural(blocking, "issue blocks", "issues block")
        others = len(standing) - blocking
        rest = f"; {plural(others, 'other does', 'others do')} not" if others else ""
        return f"{count} (at {fail_on} or above){rest}."
    if standing:
        return f"{plural(len(standing), 'issue')}, none blocking."
    if issues:
        return f"No issues but {len(issues)} dismissed."
    return "No issues found." if complete else ""


def _family_notes(
    answered: Sequence[SeatReport], families: Sequence[str], issues: Sequence[Issue]
) -> Iterator[str]:
    if len(families) > 1:
        yield f"{len(answered)} models of {len(families)} families answered: {', '.join(families)}."
    elif families:
        names = {seat.name for seat in answered}
        found = max((len(names.intersection(issue.reviewers)) for issue in issues), default=0)
        result = ("A clean result", "A review", "Agreement")[min(found, 2)]
        yield (
            f"Only one family of models answered ({families[0]}). {result} from a single family "
            "shares its blind spots; seat another family for a second opinion."
        )


def _file(file: FileChange) -> FileReport:
    return FileReport(
        path=file.path,
        added=tuple(file.added_ranges()),
        skipped=file.skipped,
        status=file.status,
        old_path=file.old_path,
        hunks=() if file.skipped else file.hunks,
    )
