"""Textbook Q-learning in a table of transitions, to see whether a plain learner finds the goal."""

import random
from collections import defaultdict, deque
from collections.abc import Iterator

from moot.audit.envs.pool import Pool
from moot.audit.envs.transitions import END, Transitions

MOST_MOVES = 2000
"""In a larger table, training for long enough to prove anything takes more than a few seconds."""
_STEPS_PER_MOVE = 100
"""Enough to try each move many times over. A learner still lazy by then has been held back."""
# Sutton and Barto's settings for the cliff walk.
_EXPLORATION, _LEARNING_RATE = 0.1, 0.5
_ATTEMPTS = 3
"""One run can be unlucky."""
_WINDOW = 20
"""Episodes over which the goal rate is taken, so that one lucky finish isn't learning."""


def q_learning_finishes(model: Transitions, pool: Pool, best_rate: float) -> bool:
    """Whether any attempt comes to meet the goal half as often as the best policy does."""
    for attempt in range(_ATTEMPTS):
        recent: deque[bool] = deque(maxlen=_WINDOW)
        for met in _train(model, pool, random.Random(attempt)):
            recent.append(met)
            if sum(recent) >= _WINDOW * best_rate / 2:
                return True
    return False


def _train(model: Transitions, pool: Pool, rng: random.Random) -> Iterator[bool]:
    """Whether each episode met the goal. Values start at zero, and ties are broken at random."""
    samples: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for (move, after, event), count in model.outcomes.items():
        samples[move] += [(after, event)] * count
    width, gamma = len(model.choices), pool.facts.gamma
    q: dict[int, dict[int, float]] = defaultdict(dict)
    for move in samples:
        q[move // width][move] = 0
    steps = _STEPS_PER_MOVE * len(samples)
    while steps > 0:
        state, met = rng.choice(model.starts), model.survival
        for _ in range(pool.horizon):
            steps -= 1
            if state == END or not (values := q[state]):
                break
            floor = min(values.values()) if rng.random() < _EXPLORATION else max(values.values())
            move = rng.choice([move for move, value in values.items() if value >= floor])
            state, event = rng.choice(samples[move])
            met = event > 0 if event else met
            reward = model.paid[move] / len(samples[move])
            target = reward + gamma * max(q[state].values(), default=0)
            values[move] += _LEARNING_RATE * (target - values[move])
        yield met
