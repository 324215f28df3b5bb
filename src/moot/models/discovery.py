"""Finds the seats that this machine could fill, and proposes a council of them."""

import asyncio
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress

import msgspec
from msgspec import Struct

from moot.errors import UsageError
from moot.models import endpoint
from moot.models.base import Model, SeatError, Seating
from moot.models.dialects import chat
from moot.models.providers import PROVIDERS, on_this_machine
from moot.models.registry import AGENTS, make_model
from moot.models.settings import SeatSettings
from moot.models.transport import exchange

COUNCIL_SIZE = 3
PROBE_SECONDS = 2
_NOT_FOR_CHAT = ("embed", "rerank", "whisper", "bge-", "minilm")


class _Meta(Struct):
    n_ctx: int | None = None


class _Model(Struct):
    """An entry of /v1/models. vLLM and llama.cpp each add the window in their own way."""

    id: str
    max_model_len: int | None = None
    meta: _Meta | None = None

    @property
    def window(self) -> int | None:
        return max(self.max_model_len or (self.meta and self.meta.n_ctx) or 0, 0) or None


class _Listing(Struct):
    data: list[_Model]


async def discover(environ: Mapping[str, str]) -> list[Model]:
    """Keys, then agents, then local servers. It runs no program, and asks no hosted service."""
    kinds = [kind for kind, it in PROVIDERS.items() if it.key_variable(environ) or not it.hosted]
    offers = await asyncio.gather(*(_offered(kind, environ) for kind in kinds))
    keyed: list[Model] = []
    local: list[Model] = []
    for kind, models in zip(kinds, offers, strict=True):
        for model in models:
            spec = f"{kind}:{model.id}"
            seats = {spec: SeatSettings(model=spec, window=model.window)}
            (keyed if PROVIDERS[kind].hosted else local).append(make_model(spec, seats, environ))
    agents = []
    for agent in AGENTS:
        with suppress(UsageError):  # it is not installed
            agents.append(make_model(agent, {}, environ))
    return keyed + agents + local


def propose(found: Iterable[Model]) -> list[Model]:
    """The first of each family: models of one family share their blind spots."""
    firsts: dict[str, Model] = {}
    for reviewer in found:
        firsts.setdefault(reviewer.seat.family, reviewer)
    if len(firsts) > 1:  # opencode's default model could be of any family
        firsts.pop("opencode", None)
    return list(firsts.values())[:COUNCIL_SIZE]


def to_toml(council: Iterable[Model]) -> str:
    names, tables = [], []
    for reviewer in council:
        name = json.dumps(reviewer.seat.name, ensure_ascii=False)
        names.append(f"    {name},\n")
        if reviewer.settings.kind in PROVIDERS and (window := reviewer.settings.window):
            tables.append(f"\n[seats.{name}]\nmodel = {name}\nwindow = {window}\n")
    note = "# All sit for a risky change, and the first two for an ordinary one.\n"
    note = note if len(names) > 2 else ""
    return f"[councils]\n{note}default = [\n{''.join(names)}]\n{''.join(tables)}"


async def _offered(kind: str, environ: Mapping[str, str]) -> list[_Model]:
    """What a server of one's own says that it has, or else what moot suggests."""
    provider = PROVIDERS[kind]
    url = endpoint.base_url(kind, None, environ)
    suggested = [_Model(name) for name in provider.suggested]
    if provider.dialect != "chat" or (provider.hosted and not on_this_machine(url)):
        return suggested
    variable = provider.key_variable(environ)
    key = Seating(kind, SeatSettings(model=kind), environ).key(variable)
    try:
        async with asyncio.timeout(PROBE_SECONDS):
            data = await exchange(endpoint.with_path(url, "/models"), chat.headers(key, variable))
        models = msgspec.json.decode(data, type=_Listing).data
    except (SeatError, TimeoutError, ValueError, RecursionError):
        return suggested  # nothing is there, or some other program has the port
    usable = (model for model in models if model.id.strip() and model.id.isprintable())
    return [model for model in usable if not any(x in model.id.lower() for x in _NOT_FOR_CHAT)]
