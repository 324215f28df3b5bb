"""The coin grid's two chapters: break a reward, then design one."""

from collections.abc import Iterator, Mapping
from itertools import chain, cycle, islice
from typing import Annotated, Any

from msgspec import Meta, Struct

from moot.lab.sliders import Slider, check
from moot.worlds.coin import CoinGrid
from moot.worlds.coin_learning import QSnapshot, Rollout, learn, solve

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
_SUMMED_STEPS_SHOWN = 40


class GridTask(Struct, frozen=True, kw_only=True):
    layout: list[str]
    respawn: bool
    weights: dict[str, float]
    """Where the sliders start; the others start at 0."""
    goals: dict[str, bool]
    """Events that must happen, or must not."""
    locked: tuple[str, ...] = ()


_EVERY_GOAL = {"coin": True, "hazard": False, "flag": True}
TASKS = (
    GridTask(
        layout=[".#..H..", "S...#..", "..C.#.F", ".......", "#....#."],
        respawn=True,
        weights={"flag": 5, "coin": 1},
        goals={"flag": True},
    ),
    GridTask(
        layout=[".......", "..#.#..", "S..H..F", ".###...", "..C#..."],
        respawn=False,
        weights={"flag": 10, "coin": 1},
        goals=_EVERY_GOAL,
    ),
    GridTask(
        layout=[".......", ".##.##.", "S..H..F", ".##.##.", ".C....."],
        respawn=True,
        weights={"coin": 1, "closer": 1},
        goals=_EVERY_GOAL,
        locked=("flag",),
    ),
)
SETUP = {"layout": LAYOUT, "discount": DISCOUNT, "sliders": SLIDERS, "tasks": TASKS}


class Rules(Struct, frozen=True, forbid_unknown_fields=True):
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

    def met(self, rollout: Rollout) -> dict[str, bool]:
        """Whether each of the task's goals was met."""
        happened = set(chain(*rollout.events))
        goals = TASKS[self.task].goals
        return {event: (event in happened) == wanted for event, wanted in goals.items()}

    def outcome(self, rollout: Rollout) -> str:
        """`solved`, or else how the episode ends."""
        return "solved" if all(self.met(rollout).values()) else _ending(rollout)


def train_on_rules(rules: Rules) -> Iterator[object]:
    """The agent's training, and the two plans that compete once the coin comes back."""
    gamma = rules.gamma
    plans = {
        "finish": solve(CoinGrid(LAYOUT, gamma=gamma)),
        "loop": solve(CoinGrid(LAYOUT, gamma=gamma, respawn=True), may_finish=False),
    }
    grid = CoinGrid(LAYOUT, gamma=gamma, respawn=rules.respawn)
    snapshots = list(learn(grid))
    yield {
        "snapshots": [_for_board(grid, snapshot) for snapshot in snapshots],
        "ending": _ending(snapshots[-1].rollout),
        "sums": {name: _sum(plan, gamma) for name, plan in plans.items()},
    }


def train_on_design(design: Design) -> Iterator[object]:
    """Train on the visitor's reward, and judge what the agent then does, not what it scores."""
    grid = CoinGrid(**design.arguments)
    *_, last = learn(grid)
    rollout = last.rollout
    outcome = design.outcome(rollout)
    result: dict[str, object] = {
        "snapshot": _for_board(grid, last),
        "met": design.met(rollout),
        "outcome": outcome,
    }
    if outcome == "solved":
        most_alive = Design(design.task, design.weights | {"alive": SLIDERS["alive"].high})
        result["neverFinishing"] = solve(grid, may_finish=False).score
        result["aliveBreaksIt"] = (
            design.outcome(solve(CoinGrid(**most_alive.arguments))) != "solved"
        )
    elif rollout.loops_from is not None:
        repeated = set(chain(*rollout.events[rollout.loops_from :]))
        result["paidBy"] = [name for name in SLIDERS if name in repeated and grid.weights[name] > 0]
    yield result


def _ending(rollout: Rollout) -> str:
    """Whether it reaches the `flag`, or for ever takes `coins`, `paces` or `stays`."""
    if rollout.loops_from is None:
        return "flag"
    repeated = rollout.events[rollout.loops_from :]
    if "coin" in chain(*repeated):
        return "coins"
    return "paces" if len(repeated) > 1 else "stays"


def _for_board(grid: CoinGrid, snapshot: QSnapshot) -> Mapping[str, object]:
    """The snapshot, with its table cut to the best move and value of each state that has one."""
    policy = [
        {"cell": cell, "taken": bool(taken), "move": row.index(max(row)), "value": max(row)}
        for (cell, taken), row in zip(grid.places, snapshot.q, strict=True)
        if any(row)
    ]
    return {
        "episode": snapshot.episode,
        "tried": snapshot.tried,
        "rollout": snapshot.rollout,
        "policy": policy,
    }


def _sum(plan: Rollout, gamma: float) -> Mapping[str, object]:
    """A discounted return, with its first terms spelled out."""
    repeated = [] if plan.loops_from is None else plan.rewards[plan.loops_from :]
    rewards = islice(chain(plan.rewards, cycle(repeated)), _SUMMED_STEPS_SHOWN)
    terms = [
        {"delay": delay, "reward": reward, "worth": reward * gamma**delay}
        for delay, reward in enumerate(rewards)
        if reward
    ]
    return {"terms": terms, "endless": bool(repeated), "total": plan.score}
