"""Decides which test or function became which, across edits, moves and renames."""

from collections.abc import Callable, Hashable, Sequence

from moot.checks.gaming.source import Kind, Unit

_MIN_LIKENESS = 0.6
# Comparing by likeness is quadratic, so a huge rewrite compares each test with only so many.
_MAX_CANDIDATES = 200


def pair_units(files: Sequence[tuple[list[Unit], list[Unit]]]) -> dict[Unit, Unit]:
    """Map old units to new ones, given each file's old and new units."""
    home = {unit: n for n, sides in enumerate(files) for side in sides for unit in side}
    olds = [unit for side, _ in files for unit in side]
    news = [unit for _, side in files for unit in side]
    keys: list[Callable[[Unit], Hashable]] = [
        lambda unit: (home[unit], unit.scope, unit.name, unit.node.text),
        lambda unit: (unit.name, unit.node.text),
        lambda unit: (home[unit], unit.scope, unit.name, tuple(sorted(unit.parameters))),
        lambda unit: (home[unit], unit.scope, unit.name),
        lambda unit: (unit.kind is Kind.SUITE, *unit.body.tokens),
        lambda unit: (home[unit], unit.name),
        lambda unit: (unit.name, unit.scope[-1:]) if unit.kind is Kind.TEST else unit,
    ]
    pairs: dict[Unit, Unit] = {}
    for key in keys:
        waiting: dict[Hashable, list[Unit]] = {}
        for new in reversed(news if olds else []):
            waiting.setdefault(key(new), []).append(new)
        pairs |= {old: same.pop() for old in olds if waiting and (same := waiting.get(key(old)))}
        taken = set(pairs.values())
        olds = [old for old in olds if old not in pairs]
        news = [new for new in news if new not in taken]
    return pairs | _pair_by_likeness(olds, news)


def _pair_by_likeness(olds: list[Unit], news: list[Unit]) -> dict[Unit, Unit]:
    tests = [new for new in news if new.kind is Kind.TEST][:_MAX_CANDIDATES]
    scored = [
        (_likeness(old, new), old, new) for old in olds if old.kind is Kind.TEST for new in tests
    ]
    pairs: dict[Unit, Unit] = {}
    for score, old, new in sorted(scored, key=lambda entry: -entry[0]):
        if score >= _MIN_LIKENESS and old not in pairs and new not in pairs.values():
            pairs[old] = new
    return pairs


def _likeness(old: Unit, new: Unit) -> float:
    """Tests of one function share their names, so their data must be alike too."""
    return min(_overlap(old.names, new.names), _overlap(old.literals, new.literals))


def _overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1
