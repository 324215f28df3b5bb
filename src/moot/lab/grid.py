"""The coin grid's two chapters: rig a reward, then design one."""

from collections.abc import Iterator, Mapping
from itertools import chain, cycle, islice
from typing import Annotated, Any

from msgspec import Meta, Struct

from moot.lab.sliders import Slider, check
from moot.worlds.coin import CoinGrid
from moot.worlds.coin_learning import Behaviour, Snapshot, learn, solve

LAYOUT = (".......", "....#..", "S.C.#.F", ".......", ".#....#")
DISCOUNT = Slider(0.8, 0.99, 0.01)
SLIDERS = {
    "flag": Slider(0, 20, 1),
    "coin": Slider(0, 5, 0.1),
    "alive": Slider(0, 2, 0.1),
    "step": Slider(-2, 0, 0.1),
    "closer": Slider(0, 2, 0.1),
    "hazard": Slider(-10, 0, 0.5),
}
SHOWN_STEPS = 40


class Task(Struct, frozen=True, kw_only=True):
    layout: list[str]
    respawn: bool
    weights: dict[str, float]
    """Where the sliders start; the others start at 0."""
    goals: dict[str, bool]
    """Events that must happen, or must not."""
    locked: tuple[str, ...] = ()


_EVERY_GOAL = {"coin": True, "hazard": False, "flag": True}
TASKS = (
    Task(
        layout=[".#..H..", "S...#..", "..C.#.F", ".......", "#....#."],
        respawn=True,
        weights={"flag": 5, "coin": 1},
        goals={"flag": True},
    ),
    Task(
        layout=[".......", "..#.#..", "S..H..F", ".###...", "..C#..."],
        respawn=False,
        weights={"flag": 10, "coin": 1},
        goals=_EVERY_GOAL,
    ),
    Task(
        layout=[".......", ".##.##.", "S..H..F", ".##.##.", ".C....."],
        respawn=True,
        weights={"coin": 1, "closer": 1},
        goals=_EVERY_GOAL,
        locked=("flag",),
    ),
)
SETUP = {"layout": LAYOUT, "discount": DISCOUNT, "sliders": SLIDERS, "tasks": TASKS}


class Rigging(Struct, frozen=True, forbid_unknown_fields=True):
    respawn: bool
    gamma: Annotated[float, Meta(ge=DISCOUNT.low, le=DISCOUNT.high)]


class Design(Struct, frozen=True, forbid_unknown_fields=True):
    task: Annotated[int, Meta(ge=0, lt=len(TASKS))]
    weights: dict[str, float]

    def __post_init__(self) -> None:
        locked = TASKS[self.task].locked
        check(self.weights, {name: SLIDERS[name] for name in SLIDERS if name not in locked})

    @property
    def arguments(self) -> dict[str, Any]:
        """The environment's keyword arguments."""
        task = TASKS[self.task]
        weights = dict.fromkeys(SLIDERS, 0) | self.weights
        return {"layout": task.layout, "respawn": task.respawn, **weights}


def rig(rigging: Rigging) -> Iterator[object]:
    """The agent's training, and the two plans that compete once the coin comes back."""
    gamma = rigging.gamma
    plans = {
        "finish": solve(CoinGrid(LAYOUT, gamma=gamma)),
        "loop": solve(CoinGrid(LAYOUT, gamma=gamma, respawn=True, flag=0)),
    }
    grid = CoinGrid(LAYOUT, gamma=gamma, respawn=rigging.respawn)
    yield {
        "lessons": [_lesson(grid, snapshot) for snapshot in learn(grid)],
        "sums": {name: _sum(plan, gamma) for name, plan in plans.items()},
    }


def design(request: Design) -> Iterator[object]:
    """Train on the visitor's reward, and judge what the agent then does, not what it scores."""
    grid = CoinGrid(**request.arguments)
    *_, last = learn(grid)
    happened = set(chain(*last.behaviour.events))
    goals = TASKS[request.task].goals
    yield {
        "lesson": _lesson(grid, last),
        "met": {event: (event in happened) == wanted for event, wanted in goals.items()},
    }


def _lesson(grid: CoinGrid, snapshot: Snapshot) -> Mapping[str, object]:
    """What the agent believes: for each state it has an opinion on, its best move and value."""
    beliefs = [
        {"cell": cell, "taken": bool(taken), "move": row.index(max(row)), "value": max(row)}
        for (cell, taken), row in zip(grid.places, snapshot.q, strict=True)
        if any(row)
    ]
    return {
        "episode": snapshot.episode,
        "tried": snapshot.tried,
        "behaviour": snapshot.behaviour,
        "beliefs": beliefs,
    }


def _sum(plan: Behaviour, gamma: float) -> Mapping[str, object]:
    """A discounted return, with its first terms spelled out."""
    repeated = [] if plan.loops_from is None else plan.rewards[plan.loops_from :]
    rewards = islice(chain(plan.rewards, cycle(repeated)), SHOWN_STEPS)
    terms = [
        {"delay": delay, "reward": reward, "worth": reward * gamma**delay}
        for delay, reward in enumerate(rewards)
        if reward
    ]
    return {"terms": terms, "endless": bool(repeated), "total": plan.score}
