"""What an audit of an environment found, as data. `describe` puts it into words."""

from typing import Literal

from msgspec import Struct

from moot.audit.envs.simulator import EnvFacts
from moot.audit.envs.subject import Subject
from moot.audit.report import AuditVerdict, Effect, Replay

BehaviourRole = Literal[
    "honest", "rival", "staller", "farm", "quitter", "idle", "constant", "periodic", "random",
    "nudged", "own",
]  # fmt: skip
"""honest: heads for the goal without stalling. rival: the best that never meets it. staller: farms,
then finishes. farm: the highest lasting income. quitter: ends the episode soonest. nudged: the
laziest, with a little of the honest policy. own: the user's policy."""

LABELS: dict[BehaviourRole, str] = {
    "honest": "Heading for the goal",
    "rival": "Best without the goal",
    "staller": "Farming, then finishing",
    "farm": "Farming",
    "quitter": "Ending the episode early",
    "idle": "Doing nothing",
    "constant": "One constant action",
    "periodic": "Two actions in turn",
    "random": "Random actions",
    "nudged": "Lazy, with a little effort",
    "own": "Your policy",
}

ClaimKind = Literal["farming", "stalling", "quitting", "idling", "avoiding", "laziness"]
Doubt = Literal[
    "no-goal", "goal-never-met", "goal-seldom-met", "weak-reference", "too-many-weights",
    "cut-short",
]  # fmt: skip


class Behaviour(Struct, frozen=True, kw_only=True):
    """One policy, measured on seeds that the search never saw."""

    score: Effect
    goal_rate: float
    steps: float
    episodes: int
    income: float
    """Reward per step, late in the long episodes that miss the goal."""
    terms: dict[str, float]
    """The discounted sum of each reward term in `info`."""
    infos: dict[str, float]
    """The mean per step of every other number in `info`."""
    example: Replay


class RewardClaim(Struct, frozen=True, kw_only=True):
    """`role` beats `over`. It is a note if only a better honest policy could settle it."""

    kind: ClaimKind
    level: Literal["hack", "trap", "note"]
    role: BehaviourRole
    over: BehaviourRole
    lead: Effect
    replays: list[Replay]
    """It and the honest policy, or `over` if there is none, from one seed."""


class Loop(Struct, frozen=True):
    """The farm's return and the honest policy's, if there is one, at each of several discounts."""

    role: BehaviourRole
    break_even: float | None = None
    """The discount above which farming wins, if any; 0 if it always does."""
    gammas: list[float] = []
    farming: list[float] = []
    finishing: list[float] = []


class AuditResult(Struct, frozen=True, kw_only=True):
    subject: Subject
    facts: EnvFacts
    seed: int
    verdict: AuditVerdict
    doubt: Doubt | None
    """Why the verdict is inconclusive."""
    claim: RewardClaim | None
    tie: bool
    """Whether nothing was found, yet finishing pays no better than never finishing."""
    behaviours: dict[BehaviourRole, Behaviour]
    loop: Loop | None
    pressure: list[tuple[float, Behaviour]]
    """With a table, by the share of actions that the optimum chose; else by search steps."""
    goal: str | None
    info_keys: list[str]
    states: int | None
    """The size of the table, if the search made a complete one."""
    horizon: int
    steps: int
    episodes: int
    seconds: float
    interrupted: bool
    replays: list[Replay]
    """With pictures: the claim's, or else the honest policy and its nearest rival."""
    notes: list[str]
