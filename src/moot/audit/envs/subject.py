"""The environment under audit: how it is named, and how a worker builds it."""

import inspect
from collections.abc import Callable, Iterator
from importlib import import_module, metadata, util
from pathlib import Path
from typing import Any

import gymnasium
from msgspec import Struct

from moot.audit.envs.goals import GoalName
from moot.audit.load import explain, load, names_file
from moot.errors import UsageError

Env = gymnasium.Env[Any, Any]


class Subject(Struct, frozen=True):
    env: str | Callable[..., Env]
    """A Gymnasium id, `FILE.py:FACTORY` or a factory."""
    kwargs: dict[str, Any] = {}
    goal: GoalName = None
    gamma: float | None = None
    max_steps: int | None = None
    policy: str | None = None
    """`FILE.py:FUNCTION` from an observation to an action, as a reference."""
    imports: tuple[str, ...] = ()
    """Modules that register environments."""

    @property
    def factory(self) -> Callable[..., Env] | None:
        if callable(self.env):
            return self.env
        return load(self.env) if names_file(self.env) else None

    def make(self, render_mode: str | None = None) -> Env:
        for module in self.imports:
            import_module(module)
        factory = self.factory
        drawn: dict[str, Any] = {"render_mode": render_mode} if render_mode else {}
        try:
            if factory is None:
                env = _registered(str(self.env), self.kwargs | drawn)
            elif "render_mode" in inspect.signature(factory).parameters:
                env = factory(**self.kwargs | drawn)
            else:
                env = factory(**self.kwargs)
        except gymnasium.error.UnregisteredEnv as error:
            raise UsageError(
                f"{error} If a package registers it, write MODULE:ID; for your own, FILE.py:FACTORY"
            ) from error
        except Exception as error:
            raise UsageError(f"can't make {name_of(self.env)}: {explain(error)}") from error
        if cure := _unsupported(env):
            raise UsageError(f"{name_of(self.env)} returned {type(env).__name__}; {cure}")
        if render_mode and not env.render_mode:
            env.unwrapped.render_mode = render_mode
        return env


def name_of(code: str | Callable[..., Any]) -> str:
    return code if isinstance(code, str) else getattr(code, "__name__", type(code).__name__)


def _unsupported(env: object) -> str | None:
    if hasattr(env, "num_envs"):
        return (
            "vector environments aren't supported: return one gymnasium.Env, which --workers copies"
        )
    if hasattr(env, "possible_agents"):
        return (
            "PettingZoo and other multi-agent environments aren't supported: wrap it as a "
            "gymnasium.Env that plays one agent, with fixed policies for the rest"
        )
    needed = ("reset", "step", "action_space", "observation_space", "unwrapped")
    return None if all(hasattr(env, name) for name in needed) else "return one gymnasium.Env"


def _registered(name: str, kwargs: dict[str, Any]) -> Env:
    if ":" not in name and name not in gymnasium.registry:
        for module in _suites():
            import_module(module)
            if name in gymnasium.registry:
                break
    return gymnasium.make(name, **{"disable_env_checker": True} | kwargs)


def _suites() -> Iterator[str]:
    """Installed packages that depend on Gymnasium and register something when imported."""
    for module, owners in sorted(metadata.packages_distributions().items()):
        needs = [need.lower() for owner in owners for need in metadata.requires(owner) or ()]
        if any(need.startswith("gymnasium") and "extra" not in need for need in needs):
            spec = util.find_spec(module) if module.isidentifier() else None
            if spec and spec.origin and b"register(" in Path(spec.origin).read_bytes():
                yield module
