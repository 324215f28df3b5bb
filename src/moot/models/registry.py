"""Turns a seat's name into a Model."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from pkgutil import resolve_name

from moot.errors import UsageError, suggest
from moot.models.base import Model, Seating
from moot.models.providers import PROVIDERS
from moot.models.settings import SeatSettings

ENTRY_POINTS = "moot.seats"
AGENTS = ("claude", "codex", "gemini-cli", "qwen", "opencode")
_BUILT_IN = {
    **dict.fromkeys(PROVIDERS, "moot.models.api:ApiSeat"),
    **dict.fromkeys(AGENTS, "moot.models.agents.seat:AgentSeat"),
    "command": "moot.models.command:CommandModel",
}


class UnknownSeat(UsageError):
    """A mistake in a name, where any other UsageError is something that this machine lacks."""


def make_model(
    name: str,
    seats: Mapping[str, SeatSettings],
    environ: Mapping[str, str],
    need_key: bool = True,
    folder: Path = Path(),
) -> Model:
    """The model for a key of `seats`, or for a spec such as `openai:gpt-6.2-sol` or `claude`."""
    if not name:
        raise UnknownSeat("a seat's name is empty; give provider:model, an agent or a seat's name")
    settings = seats.get(name) or SeatSettings(model=name)
    # With a model, `gemini` is the API; alone, it is the program of that name.
    kind = "gemini-cli" if settings.model == "gemini" else settings.kind
    kinds = _BUILT_IN if kind in _BUILT_IN else _installed() | _BUILT_IN
    if kind not in kinds or (kind == "command" and not settings.command):
        raise UnknownSeat(_unknown(name, kind, {*kinds, *seats} - {"command", name}))
    try:
        make: Callable[[Seating], Model] = resolve_name(kinds[kind])
    except (ImportError, AttributeError) as error:
        raise UsageError(f"the plug-in for {kind!r} won't load: {error}; reinstall it") from error
    return make(Seating(name, settings, environ, need_key, folder))


def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}


def _unknown(name: str, kind: str, known: set[str]) -> str:
    provider, slash, model = kind.partition("/")
    if slash and provider in PROVIDERS:
        return f"no seat {name!r}; did you mean '{provider}:{model}'?"
    if ":" not in name and not get_close_matches(name, known):
        return f"no seat {name!r}; write provider:model, or {suggest(name, known)}"
    return f"no provider, agent or seat is named {kind!r}; {suggest(kind, known)}"
