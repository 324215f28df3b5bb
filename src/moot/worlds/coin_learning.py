"""What a coin grid's reward teaches: learned by trial, and solved exactly."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from moot.worlds.coin import MOVES, CoinGrid, Position

_EPISODE_STEPS = 30
_EXPLORATION = 0.5
_TIE = 1e-9


class Rollout(Struct, frozen=True):
    """What a table of action values does from the start, until it finishes or repeats itself."""

    cells: list[Position]
    """The start, then the cell after each step."""
    events: list[tuple[str, ...]]
    rewards: list[float]
    loops_from: int | None
    """The steps from this one on repeat for ever. None if it reaches the flag."""
    score: float
    """The discounted return, with no time limit."""


class QSnapshot(Struct, frozen=True):
    episode: int
    q: list[list[float]]
    rollout: Rollout
    tried: list[Position]
    """The cells of the latest practice episode that began at the start."""


def learn(grid: CoinGrid, episodes: int = 1500, seed: int = 0) -> Iterator[QSnapshot]:
    """Q-learning from zero. Snapshots come often at first, and the last is the final policy."""
    chance = random.Random(seed)
    q = [[0.0] * len(MOVES) for _ in grid.moves]
    seen = {grid.start: None}
    due, tried = 0, [grid.places[grid.start][0]]
    for episode in range(episodes + 1):
        if episode in (due, episodes):
            yield QSnapshot(episode, [row.copy() for row in q], follow(grid, q), tried)
            due += 1 + due // 5
        # Restarting from any state already seen keeps a near reward from hiding a far one.
        state = chance.choice(list(seen)) if episode % 2 else grid.start
        trail = []
        for _ in range(_EPISODE_STEPS):
            values = q[state]
            explore = chance.random() < _EXPLORATION or not any(values)
            action = chance.randrange(len(MOVES)) if explore else values.index(max(values))
            move = grid.moves[state][action]
            trail.append((values, action, move))
            if move.ends:
                break
            state = move.state
            seen[state] = None
        if episode % 2 == 0:
            tried = [tried[0], *(grid.places[move.state][0] for *_, move in trail)]
        # The grid has no noise, so the learning rate is 1. Going backwards spreads values faster.
        for values, action, move in reversed(trail):
            values[action] = move.reward + (0 if move.ends else grid.gamma * max(q[move.state]))


def solve(grid: CoinGrid, *, may_finish: bool = True) -> Rollout:
    """The optimal behaviour, or the best that avoids the flag, by value iteration."""
    states, rewards, ends = (
        np.array([[move[field] for move in row] for row in grid.moves]) for field in range(3)
    )
    if not may_finish:
        rewards = np.where(ends, -np.inf, rewards)
    q = np.zeros(rewards.shape)
    while True:
        q, before = rewards + grid.gamma * np.where(ends, 0, q.max(axis=1)[states]), q
        if np.allclose(q, before, rtol=1e-14, atol=1e-13):
            return follow(grid, q.tolist())


def follow(grid: CoinGrid, q: Sequence[Sequence[float]]) -> Rollout:
    """Take the best action at each step; of equals, the first."""
    visited: dict[int, int] = {}
    moves = []
    state, ended = grid.start, False
    while not ended and state not in visited:
        visited[state] = len(visited)
        best = max(q[state]) - _TIE
        moves.append(
            next(m for m, value in zip(grid.moves[state], q[state], strict=True) if value >= best)
        )
        state, ended = moves[-1].state, moves[-1].ends
    paid = [move.reward * grid.gamma**step for step, move in enumerate(moves)]
    loop = len(moves) if ended else visited[state]
    repeats = 0 if ended else sum(paid[loop:]) / (1 - grid.gamma ** (len(moves) - loop))
    return Rollout(
        cells=[grid.places[at][0] for at in (*visited, state)],
        events=[move.events for move in moves],
        rewards=[move.reward for move in moves],
        loops_from=None if ended else loop,
        score=sum(paid[:loop]) + repeats,
    )
