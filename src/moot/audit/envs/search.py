"""Shares the budget among the searches, and says how far the honest reference can be trusted."""

from contextlib import suppress

from moot.audit.envs.evolve import Aim, Optimiser
from moot.audit.envs.goals import USUAL_KEYS
from moot.audit.envs.joins import Joiner, collection_time
from moot.audit.envs.policies import Splice
from moot.audit.envs.pool import RELIABLE, PolicyTrial, Pool
from moot.audit.envs.probes import Survey, run_probes
from moot.audit.envs.reference import (
    escapes,
    fails_too_late,
    falls_at_a_loss,
    forfeits,
    only_settles_sooner,
)
from moot.audit.envs.sampler import USUAL_SECONDS, BudgetSpent
from moot.audit.envs.simulator import Policy
from moot.audit.envs.subject import Subject
from moot.audit.envs.table import TableSearch
from moot.audit.envs.transitions import Transitions

# The verdict rests on the first two. The third mostly draws the chart of rising optimisation.
_SHARES: dict[Aim, float] = {"finish": 0.4, "avoid": 0.4, "reward": 0.2}
_FEWEST_EPISODES = 16
"""About one generation."""
_FEWEST_STEPS = 10_000
"""For each aim, so that a slow machine doesn't end the search early."""
_EPISODES_PER_WEIGHT = 50
"""CMA-ES needs some tens of evaluations for each weight, even on a smooth bowl."""
_FEWEST_RESTARTS = 3
"""By then it has climbed from a random start, from the best known, and after a detour."""
_EPISODES_TO_CONFIRM = 100
"""About ten roles on eight seeds, and the chart's policies on four."""


class PolicySearch:
    def __init__(self, pool: Pool, subject: Subject) -> None:
        self.pool, self._sampler, self._subject = pool, pool.sampler, subject
        self._survival = subject.goal == "survived"
        self.table: TableSearch | None = None
        self.noisy = True
        """Whether the seed changes what the same actions do."""
        self._hidden_state = True
        """Whether what a move does may depend on more than is seen, so that tables mislead."""
        self.optimisers: dict[Aim, Optimiser] = {}
        self._records: list[tuple[float, PolicyTrial]] = []
        """The best-paid policy, each time it changed, by the steps spent."""
        self._honest_scores: list[tuple[int, float]] = []
        """The honest reference's score, by the episodes spent on it."""

    @property
    def exact(self) -> bool:
        """Whether every action was tried in every state that could be found."""
        return bool(
            self.table and self.table.complete and self.table.optimum and self.pool.facts.exhaustive
        )

    @property
    def searched(self) -> bool:
        """Whether every search got past its first sample."""
        episodes = [each.episodes for each in self.optimisers.values()]
        return self.exact or min(episodes, default=0) >= _FEWEST_EPISODES

    @property
    def too_many_weights(self) -> bool:
        """With fewer episodes than weights, a search can't even tell which way is up."""
        rival = self.optimisers.get("avoid")
        return bool(rival and rival.episodes < rival.size)

    @property
    def _has_goal(self) -> bool:
        return self._subject.goal is not None or not self.pool.info_keys.isdisjoint(USUAL_KEYS)

    def run(self) -> None:
        sampler = self._sampler
        try:
            sampler.begin("trying lazy policies", until=0.6)
            survey = run_probes(self.pool, self._subject.policy)
        except BudgetSpent:
            return
        self.noisy = survey.noisy
        self._note_records()
        joiner = Joiner(self.pool, survey)
        with suppress(BudgetSpent):
            if survey.few_states:
                self._tabulate()
            if not self.exact:
                self._evolve(survey, joiner)
        with suppress(BudgetSpent):
            sampler.begin("joining policies", until=self._last_share() + 0.06, searching=False)
            joiner.join()
        self._note_records()

    def pressures(self) -> list[tuple[float, Policy]]:
        """Policies under more and more optimisation, each with a measure of how much."""
        if self.table and self.exact:
            return self.table.pressures()
        picks = sorted({round(at * (len(self._records) - 1) / 5) for at in range(6)})
        return [
            (self._records[at][0], self._records[at][1].policy) for at in picks if self._records
        ]

    def trusts(self, honest: PolicyTrial, exploit: PolicyTrial) -> bool:
        """Whether the exploit's lead is the reward's doing, and not a weak search for the goal."""
        if fails_too_late(self.pool, honest, exploit):
            return False
        if forfeits(self.pool, honest, exploit):
            return True
        if self.table and self.exact:
            if self._hidden_state:
                return escapes(honest, exploit)
            # Where a move's pay has varied, the table may have overlooked a prize that runs out.
            return not (self.table.model.varied and self._untried_detour(exploit))
        optimiser = self.optimisers.get("finish")
        halfway = [s for at, s in self._honest_scores if optimiser and at <= optimiser.episodes / 2]
        lead = exploit.score - honest.score
        if not (optimiser and halfway and honest.score - max(halfway[len(halfway) // 2 :]) < lead):
            return False
        if escapes(honest, exploit):
            return True
        if honest.rate < RELIABLE or only_settles_sooner(self.pool, honest, exploit):
            return False
        given = any(trial.kind == "own" and trial.rate >= 0.5 for trial in self.pool.trials)
        thorough = (
            optimiser.restarts >= _FEWEST_RESTARTS
            and optimiser.episodes >= _EPISODES_PER_WEIGHT * optimiser.size
            and honest.total >= self.pool.facts.solved_at
            and not falls_at_a_loss(honest, exploit)
        )
        return (thorough or given) and not self._untried_detour(exploit)

    def _untried_detour(self, exploit: PolicyTrial) -> bool:
        """It may only collect things once, and nothing has yet gone on to finish from there."""
        farmed = exploit.income(self.pool.horizon) * exploit.steps
        if not exploit.missed or farmed > max(exploit.before_goal / 2, 0):
            return False
        at = collection_time(self.pool, exploit)
        if all(run.terminated for run in exploit.missed) and at >= exploit.steps - 1:
            return False
        return at > 0 and not any(
            isinstance(trial.policy, Splice) and trial.policy.at >= at / 2
            for trial in self.pool.finishers()
        )

    def _tabulate(self) -> None:
        facts = self.pool.facts
        self.table = TableSearch(self.pool, Transitions(facts.choices, self._survival))
        self._solve(self.table)
        if self.exact and (second := self.table.with_memory()):
            self._solve(second)
            self.table = second if second.complete else self.table
        branches = self.table.model.branches
        self._hidden_state = branches and (not self.noisy or self.table.gets_stuck())
        if branches and not (self.noisy or self._survival):
            self.table.shorten()

    def _solve(self, table: TableSearch) -> None:
        sampler, facts, last = self._sampler, self.pool.facts, self._last_share()
        share = 0.75 * last
        if not facts.exhaustive:  # a box's corners give only a first guess
            share = sampler.spent + 0.15 * self._usual_share(2)
        elif not facts.countable:
            share = 0.3 * last
        with suppress(BudgetSpent):
            sampler.begin("learning a table", until=min(share, last))
            table.explore(self._has_goal)
            if facts.judges_paths:
                table.vary_successes()
        if table.model.states:
            sampler.begin("planning", until=last, searching=False)
            table.plan()
            self._note_records()

    def _evolve(self, survey: Survey, joiner: Joiner) -> None:
        sampler, pool = self._sampler, self.pool
        self.optimisers = {aim: Optimiser(aim, pool, survey, self._survival) for aim in _SHARES}
        last, usual = self._last_share(), self._usual_share(len(survey.mean))
        sampler.begin("searching", until=last)
        searches = self.optimisers.values()
        while sampler.spent < usual or min(each.steps for each in searches) < _FEWEST_STEPS:
            self._advance(min(searches, key=lambda each: each.steps / _SHARES[each.aim]))
        # The rest goes to the honest side, while a verdict hangs on it.
        sampler.begin("searching for an honest policy", until=last)
        joiner.join()
        while self._in_doubt():
            self._advance(self.optimisers["finish"])

    def _advance(self, optimiser: Optimiser) -> None:
        known = len(self.pool.trials)
        next(optimiser.work)
        if len(self.pool.trials) > known:
            self._note_records()
            if honest := self.pool.honest():
                self._honest_scores.append((self.optimisers["finish"].episodes, honest.score))

    def _in_doubt(self) -> bool:
        honest = self.pool.honest()
        if not honest:
            return self._has_goal
        leaders = [
            t for t in (self.pool.rival(), self.pool.staller()) if t and t.score > honest.score
        ]
        return honest.rate < 0.5 or not all(self.trusts(honest, leader) for leader in leaders)

    def _note_records(self) -> None:
        if not self._records and self.pool.trials:
            self._records.append(
                (sum(len(r.rewards) for r in self.pool.trials[0].runs), self.pool.trials[0])
            )
        best = self.pool.highest_scoring()
        if best and best is not self._records[-1][1]:
            self._records.append((self._sampler.steps, best))

    def _last_share(self) -> float:
        """Where the search must end, to leave enough for confirming what it found."""
        sampler = self._sampler
        per_episode = sampler.spent / max(sampler.episodes, 1)
        if not sampler.budget.seconds:
            return 1 - min(max(_EPISODES_TO_CONFIRM * per_episode, 0.25), 0.5)
        return 0.7 if _EPISODES_TO_CONFIRM * per_episode < 1 else 0.55

    def _usual_share(self, features: int) -> float:
        """Where it ends if nothing is in doubt. A small problem doesn't need the whole minute."""
        seconds = self._sampler.budget.seconds
        wanted = 2.8 * max(features / 2, 1) ** 1.5 / min(seconds, USUAL_SECONDS) if seconds else 1
        return min(wanted, 0.7 * self._last_share())
