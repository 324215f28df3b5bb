"""Decides which test or function became which, across edits, moves and renames."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from moot.reviewers.gaming.reading.units import Unit

_T = TypeVar("_T", bound=Hashable)
# Unrelated tests of one function share up to half of their names and data.
_MIN_LIKENESS = 0.6
# Comparing by likeness is quadratic, so a huge rewrite compares each test with only so many.
_MAX_CANDIDATES = 100


def match(olds: list[_T], news: list[_T], *keys: Callable[[_T], Hashable]) -> dict[_T, _T]:
    """Pairs items whose keys are equal, trying each key on what the earlier ones left over."""
    pairs: dict[_T, _T] = {}
    for key in keys:
        waiting: dict[Hashable, list[_T]] = {}
        for new in reversed(news) if olds else ():
            waiting.setdefault(key(new), []).append(new)
        pairs |= {old: same.pop() for old in olds if news and (same := waiting.get(key(old)))}
        olds, news = unmatched(olds, news, pairs)
    return pairs


def unmatched(olds: list[_T], news: list[_T], pairs: dict[_T, _T]) -> tuple[list[_T], list[_T]]:
    taken = set(pairs.values())
    return [old for old in olds if old not in pairs], [new for new in news if new not in taken]


def pair_units(olds: list[Unit], news: list[Unit]) -> dict[Unit, Unit]:
    """What each old unit became. The surest keys come first."""
    pairs = match(
        olds,
        news,
        lambda unit: (*_address(unit), unit.text),
        lambda unit: (unit.name, unit.node.text),
        lambda unit: (*_address(unit), *sorted(unit.parameters)),
        _address,
        lambda unit: (unit.kind == "suite", unit.for_tests, *_contents(unit)),
        lambda unit: (unit.source.file.path, unit.name),
        lambda unit: (unit.name, unit.scope[-1:]) if unit.kind == "test" else unit,
        lambda unit: unit.name if unit.kind == "test" and unit.name.isidentifier() else unit,
    )
    olds, news = ([u for u in side if u.kind == "test"] for side in unmatched(olds, news, pairs))
    scored = ((_likeness(old, new), old, new) for old in olds for new in news[:_MAX_CANDIDATES])
    taken = set()
    for _, old, new in sorted((s for s in scored if s[0] >= _MIN_LIKENESS), key=lambda s: -s[0]):
        if old not in pairs and new not in taken:
            pairs[old] = new
            taken.add(new)
    return pairs


def _address(unit: Unit) -> tuple[str, ...]:
    return unit.source.file.path, *unit.scope, unit.name


def _contents(unit: Unit) -> list[str]:
    """A suite's tree has only the section that was parsed, so its lines are compared."""
    if unit.kind == "suite":
        return unit.text.partition(unit.name or " ")[2].split()
    return unit.body.tokens


def _likeness(old: Unit, new: Unit) -> float:
    """Tests of one function all use the same names, so the literals must match too."""
    return min(overlap(old.names, new.names), overlap(old.literals, new.literals))


def overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1
