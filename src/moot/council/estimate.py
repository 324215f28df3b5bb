"""What a plan's first round would send and cost, and the limits that stop it beforehand."""

from msgspec import Struct

from moot.council.listing import tokens
from moot.council.member import Member
from moot.council.plan import Plan
from moot.errors import UsageError
from moot.findings import Role
from moot.models.base import Usage
from moot.text import money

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
    return [_estimate(member, plan) for member in plan.members]


def _estimate(member: Member, plan: Plan) -> Estimate:
    questions = plan.questions(member)
    requests = [question.request for question in questions if member.recall(question) is None]
    is_model = member.seat.role is Role.MODEL
    read = sum(tokens(request.instructions + request.body) for request in requests if is_model)
    worst = [member.worst_cost(request) for request in requests]
    return Estimate(
        name=member.seat.name,
        family=member.seat.family,
        role=member.seat.role,
        destination=member.reviewer.destination,
        calls=len(requests),
        cached=len(questions) - len(requests),
        input_tokens=read,
        cost=member.cost(
            Usage(input_tokens=read, output_tokens=TYPICAL_REPLY_TOKENS * len(requests))
        ),
        worst_call=None if None in worst else max(filter(None, worst), default=0.0),
    )


def check_limits(plan: Plan) -> None:
    """Refuse a review that is bound to pass a limit, while it has cost nothing."""
    seats = estimate(plan)
    total = sum(seat.input_tokens for seat in seats)
    if total > plan.config.max_tokens:
        raise UsageError(
            f"this review would send about {total:,} tokens, past the limit of "
            f"{plan.config.max_tokens:,}; review less at once, seat fewer, or raise --max-tokens"
        )
    cap = plan.config.max_cost
    for seat in seats if cap is not None else ():
        if seat.worst_call is None:
            raise UsageError(
                f"the price of {seat.name} is unknown, so --max-cost can't hold; give it a seat "
                "in moot.toml with input_price, output_price and max_output_tokens"
            )
        if cap is not None and seat.worst_call > cap:
            raise UsageError(
                f"one call to {seat.name} could cost {money(seat.worst_call)}, past the cap of "
                f"{money(cap)}; raise --max-cost, or lower the seat's max_output_tokens"
            )
