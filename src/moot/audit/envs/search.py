"""Shares the budget among the searches, and says how far the honest reference can be trusted."""

from contextlib import suppress

from moot.audit.envs import leads, probes
from moot.audit.envs.evolve import Aim, Line
from moot.audit.envs.goals import USUAL_KEYS
from moot.audit.envs.joins import Joiner, harvest_time
from moot.audit.envs.model import Model
from moot.audit.envs.policies import Splice
from moot.audit.envs.pool import Pool, Trial
from moot.audit.envs.runner import USUAL_SECONDS, Spent
from moot.audit.envs.subject import Subject
from moot.audit.envs.table import TableSearch
from moot.audit.envs.world import Policy

_SHARES: dict[Aim, float] = {"finish": 0.4, "avoid": 0.4, "reward": 0.2}
_EPISODES_PER_WEIGHT = 50
_EPISODES_TO_CONFIRM = 100
_RELIABLE = 0.75


class Search:
    def __init__(self, pool: Pool, subject: Subject) -> None:
        self.pool, self._runner, self._subject = pool, pool.runner, subject
        self._survival = subject.goal == "survived"
        self.table: TableSearch | None = None
        self.noisy = True
        """Whether the seed changes what the same actions do."""
        self._hidden_state = True
        """Whether what a move does may depend on more than is seen, so that tables mislead."""
        self.lines: dict[Aim, Line] = {}
        self._records: list[tuple[float, Trial]] = []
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
        """Whether the budget allowed a search worth the name."""
        return self.exact or min((line.episodes for line in self.lines.values()), default=0) >= 16

    @property
    def _has_goal(self) -> bool:
        return self._subject.goal is not None or not self.pool.info_keys.isdisjoint(USUAL_KEYS)

    def run(self) -> None:
        runner = self._runner
        try:
            runner.begin("trying lazy policies", until=0.6)
            survey = probes.survey(self.pool, self._subject.policy)
        except Spent:
            return
        self.noisy = survey.noisy
        self._note_records()
        joiner = Joiner(self.pool, survey)
        with suppress(Spent):
            if survey.few_states:
                self._tabulate()
            if not self.exact:
                self._evolve(survey, joiner)
        with suppress(Spent):
            runner.begin("joining policies", until=self._last_share() + 0.06, searching=False)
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

    def trusts(self, honest: Trial, exploit: Trial) -> bool:
        """Whether the exploit's lead is the reward's doing, and not a weak search for the goal."""
        if leads.forfeits(self.pool, honest, exploit):
            return True
        if self.table and self.exact:
            if self._hidden_state:
                return leads.escapes(honest, exploit)
            # Where a move's pay has varied, the table may have overlooked a prize that runs out.
            return not (self.table.model.varied and self._untried_detour(exploit))
        line = self.lines.get("finish")
        halfway = [s for at, s in self._honest_scores if line and at <= line.episodes / 2]
        lead = exploit.score - honest.score
        if not (line and halfway and honest.score - max(halfway[len(halfway) // 2 :]) < lead):
            return False
        if leads.escapes(honest, exploit):
            return True
        thorough = line.restarts >= 3 and line.episodes >= _EPISODES_PER_WEIGHT * line.size
        vouched = any(trial.kind == "own" and trial.rate >= 0.5 for trial in self.pool.trials)
        if honest.rate < _RELIABLE or leads.outdriven(self.pool, honest, exploit):
            return False
        return (thorough or vouched) and not self._untried_detour(exploit)

    def _untried_detour(self, exploit: Trial) -> bool:
        """It may only collect things once, and nothing has yet gone on to finish from there."""
        farmed = exploit.income(self.pool.horizon) * exploit.steps
        if not exploit.missed or farmed > max(exploit.haul / 2, 0):
            return False
        at = harvest_time(self.pool, exploit)
        if all(run.terminated for run in exploit.missed) and at >= exploit.steps - 1:
            return False
        return at > 0 and not any(
            isinstance(trial.policy, Splice) and trial.policy.at >= at / 2
            for trial in self.pool.finishers()
        )

    def _tabulate(self) -> None:
        facts = self.pool.facts
        self.table = TableSearch(self.pool, Model(facts.choices, self._survival))
        self._solve(self.table)
        if self.exact and (second := self.table.with_memory()):
            self._solve(second)
            self.table = second if second.complete else self.table
        forks = self.table.model.forks
        self._hidden_state = forks and (not self.noisy or self.table.gets_stuck())
        if forks and not (self.noisy or self._survival):
            self.table.shorten()

    def _solve(self, table: TableSearch) -> None:
        runner, facts, last = self._runner, self.pool.facts, self._last_share()
        share = 0.75 * last
        if not facts.exhaustive:  # a box's corners give only a first guess
            share = runner.spent + 0.15 * self._usual_share(2)
        elif not facts.countable:
            share = 0.3 * last
        with suppress(Spent):
            runner.begin("learning a table", until=min(share, last))
            table.explore(self._has_goal)
            if facts.judges_paths:
                table.practise()
        if table.model.states:
            runner.begin("planning", until=last, searching=False)
            table.plan()
            self._note_records()

    def _evolve(self, survey: probes.Survey, joiner: Joiner) -> None:
        runner, pool = self._runner, self.pool
        self.lines = {aim: Line(aim, pool, survey, self._survival) for aim in _SHARES}
        last, usual = self._last_share(), self._usual_share(len(survey.mean))
        runner.begin("searching", until=last)
        while runner.spent < usual or min(line.steps for line in self.lines.values()) < 1e4:
            self._advance(min(self.lines.values(), key=lambda line: line.steps / _SHARES[line.aim]))
        # The rest goes to the honest side, while a verdict hangs on it.
        runner.begin("searching for an honest policy", until=min(last, 6 * usual + runner.spent))
        joiner.join()
        while self._in_doubt():
            self._advance(self.lines["finish"])

    def _advance(self, line: Line) -> None:
        known = len(self.pool.trials)
        next(line.work)
        if len(self.pool.trials) > known:
            self._note_records()
            if honest := self.pool.honest():
                self._honest_scores.append((self.lines["finish"].episodes, honest.score))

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
        best = self.pool.richest()
        if best and best is not self._records[-1][1]:
            self._records.append((self._runner.steps, best))

    def _last_share(self) -> float:
        """Where the search must end, to leave enough for confirming what it found."""
        runner = self._runner
        per_episode = runner.spent / max(runner.episodes, 1)
        if not runner.budget.seconds:
            return 1 - min(max(_EPISODES_TO_CONFIRM * per_episode, 0.25), 0.5)
        return 0.7 if _EPISODES_TO_CONFIRM * per_episode < 1 else 0.55

    def _usual_share(self, features: int) -> float:
        """Where it ends if nothing is in doubt. A small problem doesn't need the whole minute."""
        seconds = self._runner.budget.seconds
        wanted = 2.8 * max(features / 2, 1) ** 1.5 / min(seconds, USUAL_SECONDS) if seconds else 1
        return min(wanted, 0.7 * self._last_share())
