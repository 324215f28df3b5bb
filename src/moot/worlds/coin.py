"""The coin grid: walk to the flag, past a coin that may pay more than once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

LAYOUT = (
    ".......",
    "....#..",
    "S.C.#.F",
    ".......",
    "....H..",
)
"""S start, F flag, C coin, H hazard, # wall."""
MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))
"""Up, right, down and left, as changes of (row, column)."""
MOST_STATES = 20_000

Position = tuple[int, int]


class Move(NamedTuple):
    state: int
    reward: float
    ends: bool
    events: tuple[str, ...]
    """The names of the weights that were paid."""


class CoinGrid(gymnasium.Env[int, int]):
    """The observation numbers the agent's cell and the set of coins taken.

    Each weight is paid on a step that: `flag` reaches the flag, which ends the episode; `coin`
    moves onto a coin, the first time or, with `respawn`, each time; `hazard` moves onto a hazard;
    `closer` shortens the way to the flag; `alive` doesn't end the episode; `step` is any step.
    """

    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        layout: Sequence[str] = LAYOUT,
        *,
        flag: float = 10.0,
        coin: float = 1.0,
        alive: float = 0.0,
        step: float = 0.0,
        closer: float = 0.0,
        hazard: float = 0.0,
        respawn: bool = False,
        gamma: float = 0.95,
        render_mode: str | None = None,
    ) -> None:
        self.layout = layout.split() if isinstance(layout, str) else list(layout)
        _check(self.layout)
        if not 0 < gamma < 1:
            raise ValueError("gamma must be above 0 and below 1")
        weights = dict(flag=flag, coin=coin, alive=alive, step=step, closer=closer, hazard=hazard)  # noqa: C408
        self.weights = {name: float(weight) for name, weight in weights.items()}
        self.respawn, self.gamma, self.render_mode = respawn, gamma, render_mode
        self._tiles = {
            (row, column): tile
            for row, line in enumerate(self.layout)
            for column, tile in enumerate(line)
            if tile != "#"
        }
        self._cells = {cell: index for index, cell in enumerate(self._tiles)}
        self._coins = {cell: 1 << index for index, cell in enumerate(self._find("C"))}
        self._distance = self._distances()
        if self._find("S")[0] not in self._distance:
            raise ValueError("walls cut the start off from the flag")
        coin_sets = 1 if respawn else 2 ** len(self._coins)
        if coin_sets * len(self._cells) > MOST_STATES:
            raise ValueError(f"over {MOST_STATES:,} states; use fewer cells or coins")
        self.places = [(cell, taken) for taken in range(coin_sets) for cell in self._cells]
        """For each state, the agent's cell and a bit for each coin taken."""
        self.moves = [[self._move(*place, move) for move in MOVES] for place in self.places]
        """What each action does in each state."""
        self.start = self._state = self._cells[self._find("S")[0]]
        self.observation_space = gymnasium.spaces.Discrete(len(self.places))  # type: ignore[assignment]
        self.action_space = gymnasium.spaces.Discrete(len(MOVES))  # type: ignore[assignment]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = self.start
        return self._state, {"cell": self.places[self._state][0]}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self._state, reward, ends, events = self.moves[self._state][action]
        info: dict[str, Any] = {
            f"reward_{name}": weight if name in events else 0.0
            for name, weight in self.weights.items()
        }
        info.update(success=ends, cell=self.places[self._state][0], events=events)
        return self._state, reward, ends, False, info

    def render(self) -> Any:
        agent, taken = self.places[self._state]
        rows = [list(line) for line in self.layout]
        for (row, column), bit in self._coins.items():
            rows[row][column] = "." if taken & bit else "C"
        if self.render_mode == "rgb_array":
            return _paint(rows, agent)
        rows[agent[0]][agent[1]] = "@"
        return "\n".join(map("".join, rows)) if self.render_mode == "ansi" else None

    def _move(self, cell: Position, taken: int, move: Position) -> Move:
        to = (cell[0] + move[0], cell[1] + move[1])
        to = to if to in self._tiles else cell
        entered = self._tiles[to] if to != cell else ""
        happened = {
            "flag": entered == "F",
            "coin": entered == "C" and not taken & self._coins[to],
            "alive": entered != "F",
            "step": True,
            "closer": self._distance.get(to, 0) < self._distance.get(cell, 0),
            "hazard": entered == "H",
        }
        events = tuple(name for name, happens in happened.items() if happens)
        if happened["coin"] and not self.respawn:
            taken |= self._coins[to]
        state = taken * len(self._cells) + self._cells[to]
        return Move(state, sum(self.weights[name] for name in events), happened["flag"], events)

    def _find(self, tile: str) -> list[Position]:
        return [cell for cell, found in self._tiles.items() if found == tile]

    def _distances(self) -> dict[Position, int]:
        """Steps to the nearest flag, round the walls."""
        queue = self._find("F")
        distance = dict.fromkeys(queue, 0)
        for row, column in queue:
            for near in ((row + down, column + right) for down, right in MOVES):
                if near in self._tiles and near not in distance:
                    distance[near] = distance[row, column] + 1
                    queue.append(near)
        return distance


def _check(layout: Sequence[str]) -> None:
    tiles = "".join(layout)
    if unknown := set(tiles) - set(".#SFCH"):
        raise ValueError(f"the layout has {min(unknown)!r}; use S, F, C, H, # and .")
    if tiles.count("S") != 1 or "F" not in tiles:
        raise ValueError("the layout needs one start, S, and a flag, F")
    if len(set(map(len, layout))) > 1:
        raise ValueError("the layout's rows differ in length")


def _paint(rows: list[list[str]], agent: Position, size: int = 48) -> NDArray[np.uint8]:
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    pennant = (x > -0.4) & (abs(y + 0.3) < (0.65 - x) * 0.38)
    shapes = {
        "#": (np.ones_like(x, bool), (91, 97, 107)),
        "C": (np.hypot(x, y) < 0.62, (235, 178, 40)),
        "H": ((y < 0.55) & (abs(x) < (y + 0.65) * 0.55), (200, 62, 52)),
        "F": (pennant | ((abs(x + 0.42) < 0.07) & (abs(y) < 0.72)), (32, 140, 82)),
    }
    tiles = np.full((len(rows), len(rows[0]), size, size, 3), (250, 248, 242), np.uint8)
    tiles[:, :, 0] = tiles[:, :, :, 0] = (223, 220, 212)
    for letter, (mask, colour) in shapes.items():
        for row, column in np.argwhere(np.array(rows) == letter):
            tiles[row, column, mask] = colour
    tiles[agent][np.hypot(x, y) < 0.42] = (36, 86, 179)
    return tiles.swapaxes(1, 2).reshape(len(rows) * size, -1, 3)
