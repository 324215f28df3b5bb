"""Turns the names on a roster into models."""

import os
from collections.abc import Collection
from pathlib import Path

from moot.config import Config
from moot.errors import UsageError
from moot.findings import Role, Seat
from moot.models.base import Answer, Model, Request, SeatError, Seating, Usage
from moot.models.registry import UnknownSeat, make_model
from moot.models.settings import SeatSettings
from moot.synthesis.families import family_of


class Unavailable:
    """A council's seat that this machine can't fill. It fails when asked, with the cure."""

    destination = "nowhere"
    fingerprint = None

    def __init__(self, name: str, why: str) -> None:
        self.seat = Seat(name, family_of(name))
        self.settings = SeatSettings(model=name, input_price=0.0, output_price=0.0)
        self._why = why

    async def ask(self, request: Request) -> Answer:
        raise SeatError(self._why, usage=Usage())


class Seats:
    def __init__(self, config: Config, root: Path, need_keys: bool, named: Collection[str]) -> None:
        """A seat in `named` was asked for by the user, so that lacking it is bad usage."""
        self._config, self._root, self._need_keys, self._named = config, root, need_keys, named
        self._models: dict[str, Model] = {}

    def is_linter(self, name: str) -> bool:
        settings = self._config.seats.get(name)
        return bool(settings and settings.command and not settings.family)

    def identify(self, name: str) -> Seat:
        return Seat(name, name, Role.COMMAND) if self.is_linter(name) else self.model(name).seat

    def model(self, name: str) -> Model:
        if name not in self._models:
            seats = self._config.seats
            try:
                model = make_model(name, seats, os.environ, self._need_keys, self._root)
            except UsageError as error:
                if name in self._named or isinstance(error, UnknownSeat):
                    raise
                model = Unavailable(name, str(error))
            self._models[name] = model
        return self._models[name]

    def seating(self, name: str) -> Seating:
        return Seating(name, self._config.seats[name], os.environ, self._need_keys, self._root)
