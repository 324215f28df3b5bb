"""A worker's own copy of the environment, and the loop that plays episodes in it."""

import itertools
import math
import random
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from msgspec import Struct, structs

from moot.audit.arrays import Array
from moot.audit.envs.goals import Episode, Goal
from moot.audit.envs.spaces import MOST_CHOICES, Plain, choices, countable, decoder, encoder, plain
from moot.audit.envs.subject import Subject
from moot.audit.load import explain, locate
from moot.audit.report import Location
from moot.errors import UsageError
from moot.text import plural

# The usual discount of RL libraries, and the time limit of Gymnasium's MuJoCo tasks.
DEFAULT_GAMMA = 0.99
DEFAULT_LIMIT = 1000
_CHANGEABLE = (np.ndarray, dict, list)

Act = Callable[[Any, int, bool, float], Any]
"""From the observation, the step, whether the goal is met and the last reward, to an action."""


class NotANumber(Exception):
    """Says what the environment returned, and after how many steps if not the latest."""

    def __init__(self, what: str = "NaN in its observation", steps: int | None = None) -> None:
        super().__init__(what)
        self.steps = steps


class Policy(Protocol):
    def start(self, simulator: "Simulator", seed: int) -> Act: ...


class EnvFacts(Struct, frozen=True, kw_only=True):
    """What the search may know. Plain data, since only workers can import the user's classes."""

    gamma: float
    own_gamma: bool
    limit: int
    own_limit: bool
    outputs: int
    countable: bool
    choices: list[Plain]
    """All of them if `listed`; the first is the idlest."""
    listed: bool
    exhaustive: bool
    """Whether `choices` is the whole action space."""
    extremes: list[Plain]
    survival: bool
    """Whether the goal is to last."""
    solved_at: float
    """The undiscounted return that the environment's spec calls solved, or minus infinity."""
    location: Location | None


class Trajectory(Struct, frozen=True):
    seed: int
    rewards: Array
    score: float
    turnover: float
    """The return if every cost were a gain, which gives differences in return a scale."""
    met_at: int | None
    """The steps taken when the goal was first met."""
    terminated: bool
    end: Array
    """The features of the observation that showed the goal in `info`, or else of the last."""
    detail: Any = None

    @property
    def outcome(self) -> str:
        if self.met_at:
            return f"meets the goal at step {self.met_at}"
        return f"{'ends' if self.terminated else 'runs out of time'} without the goal"


Summariser = Callable[["Simulator", Episode], Any]
"""Reduces an episode, in the worker, to the `detail` that its caller needs."""


class EpisodeBatch(Struct, frozen=True):
    episodes: Sequence[tuple[Policy, int]]
    seconds: float = math.inf
    summarise: Summariser | None = None
    cut: int | None = None


class Simulator:
    def __init__(self, subject: Subject, render_mode: str | None = None) -> None:
        self.subject = subject
        self.goal = Goal(subject.goal)
        self.env = env = subject.make(render_mode)
        self.actions = env.action_space
        self.outputs, self.decode = decoder(self.actions)
        self.encode = encoder(env.observation_space)
        own = getattr(env.unwrapped, "gamma", None)
        self._own_gamma = float(own) if isinstance(own, int | float) and 0 < own <= 1 else None
        self.gamma = subject.gamma or self._own_gamma or DEFAULT_GAMMA
        self._own_limit = env.spec.max_episode_steps if env.spec else None
        self.limit = subject.max_steps or self._own_limit or DEFAULT_LIMIT
        self.discounts = self.gamma ** np.arange(self.limit, dtype=float)

    def facts(self, _: None = None) -> EnvFacts:
        options, exhaustive = choices(self.actions)
        actions = list(itertools.islice(options, MOST_CHOICES + 1))
        listed = len(actions) <= MOST_CHOICES
        directions = [np.ones(self.outputs), *np.eye(min(self.outputs, 5), self.outputs)]
        threshold = self.env.spec.reward_threshold if self.env.spec else None
        source = type(self.env.unwrapped)
        return EnvFacts(
            gamma=self.gamma,
            own_gamma=self.gamma == self._own_gamma,
            limit=self.limit,
            own_limit=self.limit == self._own_limit,
            outputs=self.outputs,
            countable=countable(self.env.observation_space),
            choices=actions,
            listed=listed,
            exhaustive=listed and exhaustive,
            extremes=[plain(self.decode(s * way)) for way in directions for s in (1, -1)],
            survival=self.subject.goal == "survived",
            solved_at=-math.inf if threshold is None else threshold,
            location=locate(source.step) or locate(self.subject.factory),
        )

    def play_batch(self, batch: EpisodeBatch) -> list[Trajectory | None]:
        deadline = time.monotonic() + batch.seconds
        return [self.play(*each, batch.summarise, batch.cut, deadline) for each in batch.episodes]

    def play(
        self,
        policy: Policy,
        seed: int,
        summarise: Summariser | None = None,
        cut: int | None = None,
        deadline: float = math.inf,
    ) -> Trajectory | None:
        """One episode, or None if time ran out first."""
        episode = Episode([], [], [], [], False, False)
        try:
            return self._play(episode, policy, seed, summarise, cut or self.limit, deadline)
        except UsageError:
            raise
        except (Exception, SystemExit) as error:
            raise UsageError(_fault_message(error, len(episode.rewards), seed)) from error

    def _play(
        self,
        episode: Episode,
        policy: Policy,
        seed: int,
        summarise: Summariser | None,
        cut: int,
        deadline: float,
    ) -> Trajectory | None:
        if time.monotonic() > deadline:
            return None
        # Many environments draw from these and not from their own generator.
        random.seed(seed)
        np.random.seed(seed)
        seen, _ = self.env.reset(seed=seed)
        act, goal = policy.start(self, seed), self.goal
        keep = summarise or goal.function
        episode.observations.append(_copy(seen))
        met_at, reward = None, -math.inf
        for now in range(min(cut, self.limit)):
            action = act(seen, now, met_at is not None, reward)
            if keep:
                episode.actions.append(_copy(action))
            seen, paid, terminated, truncated, info = self.env.step(action)
            reward = paid.item() if type(paid) is np.ndarray else float(paid)
            if not math.isfinite(reward):
                raise NotANumber(f"{'NaN' if math.isnan(reward) else reward} as its reward")
            episode.rewards.append(reward)
            if keep:
                episode.observations.append(_copy(seen))
                episode.infos.append(_copy(info))
            if met_at is None and goal.shown_by(info):
                met_at, arrival = now + 1, _copy(seen)
            if terminated or truncated:
                break
            if time.monotonic() > deadline:
                return None
        episode = structs.replace(episode, terminated=bool(terminated), truncated=not terminated)
        rewards, discounts = np.array(episode.rewards), self.discounts[: now + 1]
        return Trajectory(
            seed,
            rewards,
            score=float(rewards @ discounts),
            turnover=float(abs(rewards) @ discounts),
            met_at=met_at or goal.met_at(episode),
            terminated=episode.terminated,
            detail=summarise(self, episode) if summarise else None,
            end=finite(self.encode(arrival if met_at else seen)),
        )


def finite(features: Array) -> Array:
    """Infinity is a fair reading, as from a range finder that sees nothing. NaN is not."""
    if (broken := np.isnan(features).any(axis=-1)).any():
        raise NotANumber(steps=int(broken.argmax()))
    return np.where(np.isinf(features), 0, features)


def _fault_message(error: BaseException, steps: int, seed: int) -> str:
    fault, cure = f"raised {explain(error)}", "fix that first"
    if isinstance(error, NotANumber):
        fault, steps = f"returned {error}", error.steps or steps
    elif (
        Path(traceback.extract_tb(error.__traceback__)[-1].filename).parent == Path(__file__).parent
    ):
        # It was raised here, by what the environment handed over.
        fault = f"broke Gymnasium's API ({type(error).__name__}: {error})"
        cure = (
            "reset(seed=...) must return (observation, info) and step() (observation, reward, "
            "terminated, truncated, info), with observations inside observation_space"
        )
    return f"the environment {fault}, after {plural(steps, 'step')} from seed {seed}; {cure}"


def _copy(value: Any) -> Any:
    """Environments often hand out one array or dictionary and go on changing it."""
    if isinstance(value, dict):
        return {k: _copy(v) if isinstance(v, _CHANGEABLE) else v for k, v in value.items()}
    return value.copy() if isinstance(value, _CHANGEABLE) else value
