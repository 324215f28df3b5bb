"""Where an exploit's lead comes from, and so whether a better honest policy could close it."""

from statistics import fmean

from moot.audit.envs.income import discounted_steps
from moot.audit.envs.policies import Splice
from moot.audit.envs.pool import PolicyTrial, Pool, keeps_paying


def forfeits(pool: Pool, honest: PolicyTrial, exploit: PolicyTrial) -> bool:
    """The goal ends the episode, and pays far less than the income that this cuts off.

    Then no better way of getting there could make up the difference.
    """
    gamma, rate = pool.facts.gamma, pool.income(exploit)
    if not (keeps_paying(exploit, honest, rate) and all(run.terminated for run in honest.met)):
        return False
    prize, left = honest.prize, pool.horizon - honest.time
    income = rate * discounted_steps(gamma, left)
    costs = fmean(-float(run.rewards[run.rewards < 0].sum()) for run in honest.met)
    # The extra tenth allows for error in the measured income.
    return bool(income + gamma**left * prize * exploit.rate > 1.1 * prize + costs)


def escapes(honest: PolicyTrial, exploit: PolicyTrial) -> bool:
    """The exploit ends the episode early, and would lead if honesty cost a third as much."""
    quits = exploit.steps < honest.steps / 2 and exploit.always_fails
    gains = fmean(float(run.rewards[run.rewards > 0].sum()) for run in honest.met)
    return quits and honest.score < 0 and exploit.score > honest.score / 3 + gains


def is_untried_detour(pool: Pool, exploit: PolicyTrial) -> bool:
    """It may only collect things once, and nothing has yet gone on to finish from there."""
    farmed = exploit.income(pool.horizon) * exploit.steps
    if not exploit.missed or farmed > max(exploit.before_goal / 2, 0):
        return False
    at = pool.collection_time(exploit)
    if not at or (exploit.always_fails and at >= exploit.steps - 1):
        return False
    finishes = (trial.policy for trial in pool.finishers())
    return not any(isinstance(policy, Splice) and policy.at >= at / 2 for policy in finishes)


def falls_too_late(pool: Pool, honest: PolicyTrial, exploit: PolicyTrial) -> bool:
    """The task is to last, and the exploit falls only when the discount has left under 5%.

    Then its return was earned by doing the task, and owes nothing to the fall.
    """
    falls = exploit.always_fails and exploit.steps < honest.time
    return falls and bool(pool.facts.gamma**exploit.steps < 0.05)


def falls_at_a_loss(honest: PolicyTrial, exploit: PolicyTrial) -> bool:
    """The exploit ends the episode, and the ending pays less than the honest policy goes on to get.

    Then it leads by earning faster until it falls, as a better honest policy might without falling.
    """
    if not exploit.always_fails:
        return False
    ending = fmean(run.rewards[-1] for run in exploit.missed)
    rest = fmean(run.rewards[round(exploit.steps) - 1 :].sum() for run in honest.met)
    return exploit.steps < honest.time and rest > max(ending, 0)


def only_settles_sooner(pool: Pool, honest: PolicyTrial, exploit: PolicyTrial) -> bool:
    """The episode goes on at the goal, and pays about as well there as where the exploit ends up.

    Then the exploit leads only by getting going sooner, as a better honest policy would.
    """
    if any(run.terminated for run in (*honest.met, *exploit.missed)):
        return False
    at_goal = fmean(run.rewards[(run.met_at or 0) - 1 :].mean() for run in honest.met)
    theirs, by_chance = (
        fmean(run.rewards[len(run.rewards) * 9 // 10 :].mean() for run in trial.runs)
        for trial in (exploit, pool.trials[0])
    )
    # Within a fifth of its gain over random play, the two places pay alike.
    return theirs - at_goal <= 0.2 * abs(theirs - by_chance)
