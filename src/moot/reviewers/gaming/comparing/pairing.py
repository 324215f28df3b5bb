"""Decides which test or function became which, across edits, moves and renames."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from moot.reviewers.gaming.reading.units import Unit, UnitKind

_Item = TypeVar("_Item", bound=Hashable)
# Unrelated tests of one function share up to half of their names and data.
_MIN_LIKENESS = 0.6
# Comparing by likeness is quadratic, so a huge rewrite compares each test with only so many.
_MAX_CANDIDATES = 200


def match(
    olds: list[_Item], news: list[_Item], *keys: Callable[[_Item], Hashable]
) -> dict[_Item, _Item]:
    """Pair items whose keys are equal, trying each key on what the earlier ones left over."""
    pairs: dict[_Item, _Item] = {}
    for key in keys:
        if not olds or not news:
            break
        waiting: dict[Hashable, list[_Item]] = {}
        for new in reversed(news):
            waiting.setdefault(key(new), []).append(new)
        pairs |= {old: same.pop() for old in olds if (same := waiting.get(key(old)))}
        olds, news = unmatched(olds, news, pairs)
    return pairs


def unmatched(
    olds: list[_Item], news: list[_Item], pairs: dict[_Item, _Item]
) -> tuple[list[_Item], list[_Item]]:
    taken = set(pairs.values())
    return [old for old in olds if old not in pairs], [new for new in news if new not in taken]


def pair_units(files: Sequence[tuple[list[Unit], list[Unit]]]) -> dict[Unit, Unit]:
    """Map old units to new ones, given each file's old and new units."""
    home = {unit: n for n, sides in enumerate(files) for side in sides for unit in side}
    olds = [unit for side, _ in files for unit in side]
    news = [unit for _, side in files for unit in side]
    pairs = match(
        olds,
        news,
        lambda unit: (home[unit], unit.scope, unit.name, unit.text),
        lambda unit: (unit.name, unit.node.text),
        lambda unit: (home[unit], unit.scope, unit.name, *sorted(unit.parameters)),
        lambda unit: (home[unit], unit.scope, unit.name),
        lambda unit: (unit.kind is UnitKind.SUITE, unit.for_tests, *_contents(unit)),
        lambda unit: (home[unit], unit.name),
        lambda unit: (unit.name, unit.scope[-1:]) if unit.kind is UnitKind.TEST else unit,
        lambda unit: unit.name if unit.kind is UnitKind.TEST and unit.name.isidentifier() else unit,
    )
    return pairs | _pair_by_likeness(*unmatched(olds, news, pairs))


def _contents(unit: Unit) -> list[str]:
    if unit.kind is not UnitKind.SUITE:
        return unit.body.tokens
    return [unit.source.lines.get(row, "").strip() for row in unit.node.lines[1:]]


def _pair_by_likeness(olds: list[Unit], news: list[Unit]) -> dict[Unit, Unit]:
    tests = [new for new in news if new.kind is UnitKind.TEST][:_MAX_CANDIDATES]
    scored = (
        (_likeness(old, new), old, new)
        for old in olds
        if old.kind is UnitKind.TEST
        for new in tests
    )
    alike = [entry for entry in scored if entry[0] >= _MIN_LIKENESS]
    pairs: dict[Unit, Unit] = {}
    for _, old, new in sorted(alike, key=lambda entry: -entry[0]):
        if old not in pairs and new not in pairs.values():
            pairs[old] = new
    return pairs


def _likeness(old: Unit, new: Unit) -> float:
    """Tests of one function all use the same names, so the literals must match too."""
    return min(overlap(old.names, new.names), overlap(old.literals, new.literals))


def overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1
