"""The keys of `moot.toml`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from moot.errors import UsageError, suggest
from moot.findings import Severity
from moot.models.settings import SeatSettings
from moot.sandbox.settings import RunSettings

FILE_NAME = "moot.toml"

TomlTable = dict[str, Any]


class PathSettings(Struct, frozen=True, kw_only=True):
    """One `[paths."PATTERN"]` table."""

    fail_on: Severity | None = None
    guidelines: str | tuple[str, ...] = ""
    council: str | None = None


class Config(Struct, frozen=True, kw_only=True):
    fail_on: Severity = Severity.HIGH
    ignore: tuple[str, ...] = ()
    risky: tuple[str, ...] = ()
    guidelines: str | tuple[str, ...] = ""
    agent_files: bool = True
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 600.0
    paths: dict[str, PathSettings] = {}
    max_cost: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    max_tokens: Annotated[int, Meta(gt=0)] = 1_000_000
    context_tokens: Annotated[int, Meta(ge=0)] = 8_000
    tools: bool = True
    chair: str | None = None
    run: RunSettings | None = None
    seats: dict[str, SeatSettings] = {}
    councils: dict[str, list[str]] = {}

    @property
    def seat_names(self) -> list[str]:
        """Every seat that is defined, in a council or the chair, each once."""
        members = [name for council in self.councils.values() for name in council]
        return list(dict.fromkeys([*self.seats, *members, *filter(None, [self.chair])]))

    @property
    def default_council(self) -> list[str]:
        """With no council defined, every seat."""
        everyone = [name for name in self.seats if name != self.chair]
        return self.councils.get("default", []) if self.councils else everyone


def parse(text: str | None, source: str) -> TomlTable:
    """The keys that a file sets, checked."""
    try:
        table = _load(text)
    except ValueError as error:
        raise UsageError(f"{source}: {error}; mend it (see docs/configuration.md)") from error
    if problem := _problem(table):
        raise UsageError(f"{source}: {problem}")
    return table


def salvage(text: str | None) -> TomlTable:
    """The keys that are right, of a file that may be broken."""
    try:
        table = _load(text)
    except ValueError:
        return {}
    return {key: value for key, value in table.items() if not _problem({key: value})}


def _load(text: str | None) -> TomlTable:
    if not text:
        return {}
    import tomllib

    return tomllib.loads(text.removeprefix("\ufeff"))


def _problem(table: TomlTable) -> str | None:
    for where, inner, known in _tables(table):
        if unknown := [key for key in inner if key not in known]:
            return f"unknown key {unknown[0]!r}{where}; {suggest(unknown[0], known)}"
        if inner.get("fail_on", "high") not in list(Severity):
            return f"fail_on{where} can't be {inner['fail_on']!r}; {suggest('', Severity)}"
    try:
        msgspec.convert(table, Config)
    except msgspec.ValidationError as error:
        return f"{error}; mend it (see docs/configuration.md)"
    return None


def _tables(table: TomlTable) -> Iterator[tuple[str, Mapping[str, Any], Iterable[str]]]:
    """Each table of the file, with where it is and the keys that it may have."""
    yield "", table, Config.__struct_fields__
    if isinstance(run := table.get("run"), dict):
        yield " in [run]", run, RunSettings.__struct_fields__
    for key, kind in (("seats", SeatSettings), ("paths", PathSettings)):
        for name, inner in table[key].items() if isinstance(table.get(key), dict) else ():
            if isinstance(inner, dict):
                yield f" in [{key}.{name}]", inner, kind.__struct_fields__
