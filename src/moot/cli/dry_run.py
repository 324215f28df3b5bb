"""Prints what `moot review` would do."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from moot.cli.output import Output, write_outputs
from moot.council.estimate import TYPICAL_REPLY_TOKENS, Estimate, check_limits, estimate
from moot.council.plan import Plan
from moot.errors import UsageError
from moot.findings import Role
from moot.report.json import as_json
from moot.report.wording import total_cost
from moot.text import money, one_line, plural, unbroken


def print_plan(plan: Plan, outputs: Sequence[Output], show_brief: bool) -> int:
    if others := {output.format for output in outputs} - {"terminal", "json"}:
        raise UsageError(f"a dry run has no {others.pop()} format; use terminal or json")
    seats = estimate(plan)
    notes = list(plan.notes)
    if not any(seat.role is Role.MODEL for seat in seats):
        notes.append(f"No model would read this change: {plan.roster.why_no_model}.")
    if plan.models and plan.brief.tools:
        notes.append(
            "Seats can look things up, so any tracked file may be sent, with secrets masked. "
            "Files under `ignore` and credential files never are. --no-tools sends the brief alone."
        )
    if plan.workspace.runner:
        notes.append("The change's code, and seats' scripts, would be run in the sandbox.")
    notes += [
        f"If a seat failed, {it.seat.name} would sit: code would go to {it.destination}."
        for it in plan.reserves
    ]
    notes += [f"The review would be incomplete: {gap}." for gap in plan.gaps]
    if plan.chair:
        notes.append(f"The chair, {plan.chair.seat.name}, would read the findings.")
    try:
        check_limits(plan)
    except UsageError as error:
        notes.append(f"The review would be refused: {error}.")

    def render(format_name: str) -> RenderableType:
        if format_name == "json":
            return _json(plan, seats, notes, show_brief)
        if show_brief and plan.brief.parts:
            return plan.brief.text
        return _table(plan, seats, notes)

    write_outputs(outputs, render)
    return 0


def _json(plan: Plan, seats: Sequence[Estimate], notes: Sequence[str], show_brief: bool) -> str:
    document = {
        "schema": 1,
        "dry_run": True,
        "subject": plan.change.description,
        "risk": plan.roster.risk and plan.roster.risk.level,
        "notes": notes,
        "files": [
            {"path": file.path, "added": file.added_ranges(), "skipped": file.skipped}
            for file in plan.change.files
        ],
        "reviewers": seats,
        "brief": plan.brief.text if show_brief else None,
    }
    return as_json(document)


def _table(plan: Plan, seats: Sequence[Estimate], notes: Sequence[str]) -> RenderableType:
    table = Table(box=None, pad_edge=False)
    table.add_column("Seat, and where code goes", overflow="fold")
    for heading in ("Calls", "Cached", "Tokens", "Price"):
        table.add_column(heading, justify="right", no_wrap=True)
    for seat in seats:
        counts = (f"{count:,}" for count in (seat.calls, seat.cached, seat.input_tokens))
        who = Text.assemble(one_line(seat.name), (f"\n  {one_line(seat.destination)}", "dim"))
        table.add_row(who, *counts, money(seat.cost))
    total = (
        f"About {sum(seat.input_tokens for seat in seats):,} tokens in, "
        f"{total_cost(seat.cost for seat in seats)}, at {TYPICAL_REPLY_TOKENS:,} tokens a reply. "
        "Look-ups, second opinions and retries would add to that."
    )
    files = plural(len(plan.change.files), "file")
    lines = [
        f"Dry run of {plan.change.description}: {files}. Nothing was sent.",
        *(f"Skipped {file.path}: {file.skipped}" for file in plan.change.files if file.skipped),
        *notes,
    ]
    costs: list[RenderableType] = [Text(), table, Text(), Text(total)] if seats else []
    return Group(*(Text(unbroken(line)) for line in lines), *costs)
