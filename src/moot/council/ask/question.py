"""`moot ask`: one question to the seat that found an issue, under the rules of its review."""

import json
import re
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.git import Repository
from moot.council.ask.reviewed_change import reviewed_change
from moot.council.estimate import check_limits
from moot.council.options import Options
from moot.council.plan import Plan, make_plan
from moot.council.second_opinions.panel import Panel, claim_text, fitted, instructions
from moot.errors import UsageError, suggest
from moot.findings import Finding, Issue, Role
from moot.models.base import Request, SeatError, tokens
from moot.reviewers.model.brief import Part
from moot.reviewers.model.listing import fence, list_run
from moot.reviewers.model.reviewer import ModelReviewer, Question
from moot.secrets import mask
from moot.store.history import History, Origin, Past
from moot.text import printable

_SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string"}},
    "required": ["answer"],
    "additionalProperties": False,
}


class Asked(NamedTuple):
    seat: ModelReviewer
    answer: str | SeatError


async def ask(
    root: Path,
    past: Past,
    issue: Issue,
    question: str,
    options: Options,
    tell: Callable[[str], None],
) -> Asked:
    """`options.seats` may name which of its finders to ask. `tell` gets notes."""
    finding = _finding(past, issue, next(iter(options.seats), None))
    texts = History(root).texts(past)
    change, can_run, caveat = reviewed_change(past, issue, texts, Repository.find(root))
    origin = past.origin or Origin()
    options = replace(
        options,
        seats=[finding.reviewer],
        tools=options.tools and origin.tools,
        run=options.run and origin.run and can_run,
        max_cost=origin.max_cost if options.max_cost is None else options.max_cost,
        max_tokens=options.max_tokens or origin.max_tokens,
        cache=False,
    )
    plan = make_plan(change, root, options)
    if not plan.models or (issue.path and plan.workspace.withheld(issue.path)):
        raise UsageError(f"today's settings let {finding.reviewer} read none of this issue's code")
    request = _request(plan, replace(issue, findings=(finding,)), question)
    brief = plan.brief._replace(parts=[Part((), request)])
    seat = ModelReviewer(plan.models[0].client, brief, None)
    check_limits(replace(plan, models=[seat], brief=brief))
    if caveat:
        tell(caveat)
    with closing(plan.workspace):
        workspace = plan.workspace if brief.tools else None
        return Asked(seat, await seat.ask(Question(request, _read, str, workspace)))


def _finding(past: Past, issue: Issue, name: str | None) -> Finding:
    """The first that a model made, of the named seat if there is one."""
    if name and name not in issue.reviewers:
        raise UsageError(f"{name} didn't find {issue.id}; {suggest(name, issue.reviewers)}")
    # `moot merge` keeps no origin, and neither did format 1, whose seats made calls.
    recorded = not (past.origin or any(it.calls or it.cached for it in past.report.reviewers))
    roles = {seat.name: seat.role for seat in past.report.reviewers}
    findings = [it for it in issue.findings if name in (None, it.reviewer)]
    for finding in findings:
        # The finder of an issue that has stayed open may not have sat in this review.
        role = roles.get(finding.reviewer, Role.COMMAND if finding.rule else Role.MODEL)
        if role is Role.MODEL and not recorded:
            return finding
    kind = {Role.BUILTIN: "a built-in check", Role.COMMAND: "a linter"}.get(role, "a saved review")
    raise UsageError(
        f"{issue.id} was found by {finding.reviewer}, {kind}, which can't answer questions; "
        f"`moot show {issue.id}` has all that it said"
    )


def _request(plan: Plan, issue: Issue, question: str) -> Request:
    """With no other seat's words, so that the seat stays isolated."""
    finding, proof = issue.findings[0], issue.proof
    said = [f"## Your finding, rated {finding.severity}, {claim_text(issue)}"]
    if finding.fix:
        said.append(f"## The fix that you suggested\n{finding.fix}")
    if proof and (own := finding.proof) and (own.command, own.text) == (proof.command, proof.text):
        said.append(f"## Your script, run as: {proof.command}\n{proof.text or ''}")
        said += [list_run("Before the change", proof.old), list_run("After it", proof.new)]
    room = plan.brief.code_room - sum(map(tokens, [*said, question]))
    code = fitted(Panel(plan, [], lambda *_: None).code_for(issue), room)
    body = fence([*code, *map(printable, said)])
    return Request(
        instructions=instructions("ask", tools=plan.brief.tools),
        body=f"{body}\nThe developer asks: {printable(mask(question))}\n",
        schema=_SCHEMA,
        change=plan.brief.change,
    )


def _read(text: str, _: str) -> str:
    """A person reads the answer, so prose will do as well as JSON."""
    text = re.sub(r"(?s)\A\s*<think>.*?</think>", "", text).strip()
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        bare = text.removeprefix("```json").strip("`")
        text = str(json.loads(bare, strict=False)["answer"] or "").strip()
    if not text:
        raise SeatError("the answer is empty")
    return text
