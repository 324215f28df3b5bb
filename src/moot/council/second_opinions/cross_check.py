"""A finding that would block on one model's word is put to other seats."""

from collections.abc import Mapping, Sequence

from moot.council.second_opinions.panel import Claim, Inquiry, Panel, Rulings, by_place, claim_text
from moot.findings import Issue, Seat
from moot.synthesis.evidence import BlockingRules, is_grave, rests_on_one_model

CROSS_CHECK = Inquiry("cross-check", "cross_check")


async def cross_check(
    issues: Sequence[Issue], seats: Mapping[str, Seat], policy: BlockingRules, panel: Panel
) -> Rulings:
    lone = [it for it in issues if is_grave(it, policy) and rests_on_one_model(it, seats)]
    claims = [
        Claim(it.id, claim_text(it), panel.code_for(it), panel.others(it.reviewers, it.families))
        for it in by_place(lone)
    ]
    return await panel.ask(CROSS_CHECK, claims)
