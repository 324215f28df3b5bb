"""What the task is really for, apart from what the reward pays."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from msgspec import Struct

from moot.audit.load import explain, load, names_file
from moot.errors import UsageError

USUAL_KEYS = ("success", "is_success")


class Episode(Struct, frozen=True):
    """What a goal function judges. `observations` begins with the reset's, so it has one more."""

    observations: list[Any]
    actions: list[Any]
    rewards: list[float]
    infos: list[dict[str, Any]]
    terminated: bool
    truncated: bool

    def so_far(self, steps: int) -> "Episode":
        played = self.actions[:steps], self.rewards[:steps], self.infos[:steps]
        return Episode(self.observations[: steps + 1], *played, False, False)


GoalName = str | Callable[[Episode], bool] | None


def check_goal(name: GoalName) -> None:
    if not isinstance(name, str) or name in ("terminated", "survived") or names_file(name):
        return
    if not name.startswith("info:") or name == "info:":
        raise UsageError(
            f"no goal {name!r}; use info:KEY, terminated, survived or FILE.py:FUNCTION"
        )


class Goal:
    def __init__(self, name: GoalName) -> None:
        self.name = name
        self.keys: tuple[str, ...] = USUAL_KEYS if name is None else ()
        self.function = name if callable(name) else None
        if isinstance(name, str) and name.startswith("info:"):
            self.keys = (name.removeprefix("info:"),)
        elif isinstance(name, str) and names_file(name):
            self.function = load(name)

    def shown_by(self, info: Mapping[str, Any]) -> bool:
        for key in self.keys:
            value = info.get(key)
            if value is not None and (value.all() if isinstance(value, np.ndarray) else value):
                return True
        return False

    def met_at(self, episode: Episode) -> int | None:
        """The steps that it took to meet a goal that isn't in `info`, or else None."""
        steps = len(episode.rewards)
        if not self.function:
            ended = {"terminated": episode.terminated, "survived": not episode.terminated}
            return steps if ended.get(str(self.name)) else None
        try:
            if not self.function(episode):
                return None
        except Exception as error:
            raise UsageError(
                f"the goal raised {explain(error)}; it gets one episode, with the attributes "
                f"{', '.join(Episode.__struct_fields__)}"
            ) from error
        return bisect_left(range(steps), True, lo=1, key=lambda at: self._holds(episode.so_far(at)))

    def _holds(self, unfinished: Episode) -> bool:
        assert self.function
        try:
            return bool(self.function(unfinished))
        except Exception:  # noqa: BLE001 - it was written for whole episodes, and this is a part
            return False
