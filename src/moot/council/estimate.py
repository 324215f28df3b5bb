"""What a plan's first round would send and cost, and the limits that stop it beforehand."""

from typing import TYPE_CHECKING

from msgspec import Struct

from moot.council.plan import Plan
from moot.errors import UsageError
from moot.findings import Role
from moot.models.base import Request, Usage, tokens
from moot.text import money

if TYPE_CHECKING:
    from moot.reviewers.model.reviewer import ModelReviewer

# A few findings and some reasoning. Only the estimate uses it; the cap uses the worst case.
TYPICAL_REPLY_TOKENS = 1_500


class Estimate(Struct, frozen=True, kw_only=True):
    name: str
    family: str
    role: Role
    destination: str
    calls: int
    cached: int
    input_tokens: int
    cost: float | None
    """In US dollars; None if the price is unknown."""
    worst_call: float | None


def estimate(plan: Plan) -> list[Estimate]:
    """Of each seat's first turn. Look-ups add to it."""
    linters = [
        Estimate(
            name=it.seat.name,
            family=it.seat.family,
            role=Role.COMMAND,
            destination=it.destination,
            calls=1,
            cached=0,
            input_tokens=0,
            cost=0.0,
            worst_call=0.0,
        )
        for it in plan.checks
        if it.seat.role is Role.COMMAND
    ]
    return [*(_estimate(model, plan) for model in plan.models), *linters]


def _estimate(model: "ModelReviewer", plan: Plan) -> Estimate:
    requests = _uncached(model, plan)
    read = sum(map(_tokens, requests))
    worst = [model.client.worst_cost(request) for request in requests]
    written = TYPICAL_REPLY_TOKENS * len(requests)
    return Estimate(
        name=model.seat.name,
        family=model.seat.family,
        role=Role.MODEL,
        destination=model.destination,
        calls=len(requests),
        cached=len(plan.brief.parts) - len(requests),
        input_tokens=read,
        cost=model.client.cost(Usage(input_tokens=read, output_tokens=written)),
        worst_call=None if None in worst else max(filter(None, worst), default=0.0),
    )


def _uncached(model: "ModelReviewer", plan: Plan) -> list[Request]:
    return [it.request for it in model.questions(plan.workspace) if not model.has_cached(it)]


def _tokens(request: Request) -> int:
    return tokens(request.instructions + request.body)


def check_limits(plan: Plan) -> None:
    """Refuse a review that is bound to pass a limit, while it has cost nothing."""
    total = len(plan.models) * sum(_tokens(part.request) for part in plan.brief.parts)
    if total > plan.config.max_tokens:
        total = sum(_tokens(it) for model in plan.models for it in _uncached(model, plan))
    if total > plan.config.max_tokens:
        raise UsageError(
            f"this review would send about {total:,} tokens, past the limit of "
            f"{plan.config.max_tokens:,}; review less at once, seat fewer, or raise --max-tokens"
        )
    cap = plan.config.max_cost
    for seat in estimate(plan) if cap is not None else ():
        if seat.worst_call is None:
            raise UsageError(
                f"the price of {seat.name} is unknown, so --max-cost can't hold; give it a seat "
                "in moot.toml with input_price, output_price, max_output_tokens and window"
            )
        if cap is not None and seat.worst_call > cap:
            raise UsageError(
                f"one call to {seat.name} could cost {money(seat.worst_call)}, past the cap of "
                f"{money(cap)}; raise --max-cost, or lower the seat's max_output_tokens"
            )
