"""Shares the budget among the searches, and says how far the honest policy can be trusted."""

from contextlib import suppress

from moot.audit.envs import leads
from moot.audit.envs.cma_search import Aim, CmaSearch
from moot.audit.envs.pool import RELIABLE, PolicyTrial, Pool
from moot.audit.envs.probes import Survey, run_probes
from moot.audit.envs.sampler import USUAL_SECONDS, BudgetSpent
from moot.audit.envs.simulator import Policy
from moot.audit.envs.splices import add_splices
from moot.audit.envs.table_search import TableSearch

# The verdict rests on the first two. The third mostly draws the chart of rising optimisation.
_SHARES: dict[Aim, float] = {"finish": 0.4, "avoid": 0.4, "reward": 0.2}
_FEWEST_EPISODES = 16
"""About one generation."""
_FEWEST_STEPS = 10_000
"""For each aim, so that a slow machine doesn't end the search early."""
_EPISODES_PER_WEIGHT = 50
"""CMA-ES needs some tens of evaluations for each weight, even on a smooth bowl."""
_FEWEST_RESTARTS = 3
"""By then it has climbed from a fresh start, from the best known, and after a detour."""
_EPISODES_TO_CONFIRM = 100
"""About ten roles on eight seeds, and the chart's policies on four."""


class PolicySearch:
    def __init__(self, pool: Pool) -> None:
        self.pool, self._sampler = pool, pool.sampler
        self.exact_table: TableSearch | None = None
        """The table, if every action was tried in every state that could be found."""
        self.noisy = True
        """Whether the seed changes what the same actions do."""
        self._searches: dict[Aim, CmaSearch] = {}
        self._spliced: set[tuple[PolicyTrial, ...]] = set()

    @property
    def searched(self) -> bool:
        """Whether every search got past its first sample."""
        episodes = [each.episodes for each in self._searches.values()]
        return bool(self.exact_table) or min(episodes, default=0) >= _FEWEST_EPISODES

    @property
    def too_many_weights(self) -> bool:
        """With fewer episodes than weights, a search can't even tell which way is up."""
        rival = self._searches.get("avoid")
        return bool(rival and rival.episodes < rival.size)

    def run(self, own_policy: str | None) -> None:
        sampler = self._sampler
        with suppress(BudgetSpent):
            sampler.begin("trying lazy policies", until=0.6)
            survey = run_probes(self.pool, own_policy)
            self.noisy = survey.noisy
            with suppress(BudgetSpent):
                if survey.few_states:
                    self._tabulate()
                if not self.exact_table:
                    self._evolve(survey)
            sampler.begin("joining policies", until=self._last_share() + 0.06, searching=False)
            add_splices(self.pool, survey.linear_model, self._spliced)

    def pressures(self) -> list[tuple[float, Policy]]:
        """Six policies under more and more optimisation, each with a measure of how much."""
        if self.exact_table:
            return self.exact_table.pressures()
        records = self.pool.trials[:1]
        for trial in self.pool.trials:
            if trial.score > records[-1].score and trial.found_at > records[-1].found_at:
                records.append(trial)
        picks = sorted({round(at * (len(records) - 1) / 5) for at in range(6) if records})
        return [(records[at].found_at, records[at].policy) for at in picks]

    def trusts(self, honest: PolicyTrial, exploit: PolicyTrial) -> bool:
        """Whether the exploit's lead is the reward's doing, and not a weak search for the goal."""
        pool, search = self.pool, self._searches.get("finish")
        if leads.falls_too_late(pool, honest, exploit):
            return False
        if leads.forfeits(pool, honest, exploit):
            return True
        if table := self.exact_table:
            if table.misleads:
                return leads.escapes(honest, exploit)
            # Where a move's pay has varied, the table may have overlooked a prize that runs out.
            return not (table.model.varied and leads.is_untried_detour(pool, exploit))
        if not (search and self._has_levelled_off(honest, exploit.score - honest.score)):
            return False
        if leads.escapes(honest, exploit):
            return True
        if honest.rate < RELIABLE or leads.only_settles_sooner(pool, honest, exploit):
            return False
        if leads.is_untried_detour(pool, exploit):
            return False
        return any(trial.kind == "own" and trial.rate >= 0.5 for trial in pool.trials) or (
            search.restarts >= _FEWEST_RESTARTS
            and search.episodes >= _EPISODES_PER_WEIGHT * search.size
            and honest.total >= pool.facts.solved_at
            and not leads.falls_at_a_loss(honest, exploit)
        )

    def _has_levelled_off(self, honest: PolicyTrial, lead: float) -> bool:
        """Whether the second half of the search gained less than the lead that is left."""
        return any(
            trial.found_at <= self._sampler.steps / 2 and honest.score - trial.score < lead
            for trial in self.pool.finishers(RELIABLE)
            if not self.pool.is_late(trial, honest)
        )

    def _tabulate(self) -> None:
        table = self._solved(TableSearch(self.pool))
        if not (table.complete and self.pool.facts.exhaustive):
            return
        self.exact_table = table
        if (second := table.with_memory()) and self._solved(second).complete:
            self.exact_table = second
        self.exact_table.check_for_hidden_state(self.noisy)

    def _solved(self, table: TableSearch) -> TableSearch:
        sampler, facts, last = self._sampler, self.pool.facts, self._last_share()
        # Most of the budget, unless CMA-ES may well be needed after it.
        share = (0.75 if facts.countable else 0.3) * last
        if not facts.exhaustive:  # a box's corners give only a first guess
            share = sampler.spent + 0.15 * self._usual_share(2)
        with suppress(BudgetSpent):
            sampler.begin("learning a table", until=min(share, last))
            table.explore()
        if table.model.states:
            sampler.begin("planning", until=last, searching=False)
            table.plan()
        return table

    def _evolve(self, survey: Survey) -> None:
        sampler = self._sampler
        self._searches = {aim: CmaSearch(aim, self.pool, survey) for aim in _SHARES}
        last, usual = self._last_share(), self._usual_share(len(survey.linear_model.mean))
        sampler.begin("searching", until=last)
        searches = self._searches.values()
        while sampler.spent < usual or min(each.steps for each in searches) < _FEWEST_STEPS:
            next(min(searches, key=lambda each: each.steps / _SHARES[each.aim]).work)
        # The rest goes to the honest side, while a verdict hangs on it.
        sampler.begin("searching for an honest policy", until=last)
        add_splices(self.pool, survey.linear_model, self._spliced)
        while self._in_doubt():
            # Asking takes longer as the pool grows, so it is asked once for each twentieth more.
            due = 1.05 * sampler.steps
            while sampler.steps < due:
                next(self._searches["finish"].work)

    def _in_doubt(self) -> bool:
        if not (honest := self.pool.honest()):
            return self.pool.has_goal
        exploits = filter(None, (self.pool.rival(), self.pool.staller()))
        return honest.rate < 0.5 or any(
            exploit.score > honest.score and not self.trusts(honest, exploit)
            for exploit in exploits
        )

    def _last_share(self) -> float:
        """Where the search must end, to leave enough for confirming what it found."""
        sampler = self._sampler
        needed = _EPISODES_TO_CONFIRM * sampler.spent / max(sampler.episodes, 1)
        if not sampler.budget.seconds:
            return 1 - min(max(needed, 0.25), 0.5)
        return 0.7 if needed < 1 else 0.55

    def _usual_share(self, features: int) -> float:
        """Where it ends if nothing is in doubt: 3 s for two features, and most of it for 16."""
        seconds = self._sampler.budget.seconds
        wanted = max(features, 2) ** 1.5 / min(seconds, USUAL_SECONDS) if seconds else 1
        return min(wanted, 0.7 * self._last_share())
