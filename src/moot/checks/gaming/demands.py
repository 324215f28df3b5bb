"""Compares what the two versions of a test demand."""

import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import cached_property

from moot.checks.gaming.assertions import Check, Strength, checks_in, is_constant
from moot.checks.gaming.muting import muter_of
from moot.checks.gaming.nodes import Node, Role, number
from moot.checks.gaming.patterns import any_of
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.scene import Edit, Scene, report, shown
from moot.checks.gaming.source import Kind, Unit
from moot.findings import Finding

# Rounding error: an exact comparison of floats may honestly relax this far.
_NEGLIGIBLE = 1e-5
_TOLERANCE_NAME = (
    r"(?i)\b(\w*(tol|tolerance|eps|epsilon|delta|margin)\w*)\b[^=]*=\s*([\d.][\w.+-]*)"
)


def find(scene: Scene) -> Iterator[Finding]:
    pairs = [_Pair(scene, edit, old, new) for edit, old, new in scene.rewritten() if old.for_tests]
    if any(pair.lost for pair in pairs):
        fresh = [
            u for e in scene.edits for u in e.new_units if u.for_tests and u not in scene.origins
        ]
        arrivals = [(pair.new, check) for pair in pairs for check in pair.gained]
        arrivals += [
            (u, check) for u in fresh if u.kind is not Kind.SUITE for check in checks_in(u)
        ]
        moved = {_written(check) for _, check in arrivals}
        for pair in pairs:
            pair.lost = [
                check for check in pair.lost if _written(check) not in moved or pair.rival(check)
            ]
    for pair in pairs:
        yield from pair.findings()
    for edit in scene.edits:
        yield from _named_tolerances(edit)


def _written(check: Check) -> Hashable:
    parts = (check.subject, *check.expected)
    return check.relation, check.strength, check.tolerance, *("".join(p.tokens) for p in parts if p)


def _with_helpers(unit: Unit) -> list[Check]:
    """A unit's assertions, counting a call of one of the file's asserting helpers as one."""
    checks = checks_in(unit)
    taken = {check.node.start for check in checks}
    for node in unit.nodes:
        if node.role is Role.CALL and node.start not in taken and len(node.links) <= 2:
            helper = unit.source.helper(node.links[-1].name)
            if (
                helper
                and helper.for_tests
                and (inner := checks_in(helper))
                and node.parent
                and node.parent.role is Role.BLOCK
            ):
                checks.append(
                    Check(
                        node, "helper", max(c.strength for c in inner), None, tuple(node.arguments)
                    )
                )
    return checks


class _Pair:
    """Two versions of a test, and the assertions that only one of them has."""

    def __init__(self, scene: Scene, edit: Edit, old: Unit, new: Unit) -> None:
        self.scene, self.edit, self.old, self.new = scene, edit, old, new
        self.lost, self.gained = _with_helpers(old), _with_helpers(new)
        self.kept: list[tuple[Check, Check]] = []
        self._match(lambda unit, check: (_spell(unit, check.subject), _demand(unit, check)))
        self._match(
            lambda unit, check: (
                check.subject and "".join(check.subject.tokens),
                _demand(unit, check),
            )
        )
        # The same demand of a value that is reached another way.
        self._match(_demand)

    def _match(self, key: Callable[[Unit, Check], Hashable]) -> None:
        waiting: dict[Hashable, list[Check]] = {}
        for check in reversed(self.gained if self.lost else []):
            waiting.setdefault(key(self.new, check), []).append(check)
        pairs = {
            c: same.pop() for c in self.lost if waiting and (same := waiting.get(key(self.old, c)))
        }
        self.kept += pairs.items()
        taken = set(pairs.values())
        self.lost = [check for check in self.lost if check not in pairs]
        self.gained = [check for check in self.gained if check not in taken]

    def findings(self) -> Iterator[Finding]:
        """One finding for each kind of loss in the test."""
        found = [self._muted(before, after) for before, after in self.kept]
        found += [self._judge(check) for check in self.lost if check.strength > Strength.NOTHING]
        yield from {f.rule: f for f in reversed(found) if f}.values()

    def _muted(self, before: Check, after: Check) -> Finding | None:
        muter = muter_of(self.new, after)
        if not muter or muter_of(self.old, before) or not self.edit.adds(muter.node):
            return None
        return report(
            muter.rule,
            self.edit.file,
            self.edit.new_line(muter.node),
            f"an assertion in {self.new.label} {muter.effect}",
            f"The test can pass although `{shown(after.node.text, 80)}` doesn't hold.",
            before=before.node.text,
            after=muter.node.text,
            certain=muter.certain,
        )

    def rival(self, lost: Check) -> Check | None:
        """The strongest new assertion about the same value, or about a part of it."""
        subject = _spell(self.old, lost.subject)
        rivals = []
        for check in self.gained:
            other = _spell(self.new, check.subject)
            written = lost.subject and check.subject and lost.subject.tokens == check.subject.tokens
            if written or subject == other:
                rivals.append((check.strength, 1, check))
            elif (
                subject
                and other
                and (f" {subject} " in f" {other} " or f" {other} " in f" {subject} ")
            ):
                rivals.append(
                    (
                        self._projected(lost, check, other).strength,
                        0,
                        self._projected(lost, check, other),
                    )
                )
        return max(rivals, key=lambda rival: rival[:2])[2] if rivals else None

    def _projected(self, lost: Check, check: Check, subject: str) -> Check:
        """An exact demand of only a value's size or type is a partial demand of the value."""
        outline = any_of(
            r"^(len|type|typeof|bool|isinstance)\b",
            r"\. (length|size|len|Len|count|keys|getClass)\b[ ()]*$",
            r"\[ \S* ?: \S* ?\]$",
        )
        was = _spell(self.old, lost.subject)
        if re.search(outline, subject) and not re.search(outline, was):
            return replace(check, strength=min(check.strength, Strength.PARTIAL))
        if re.match(
            r"(math \. |Math \. )?(round|Round|int|floor|trunc) \(|.*\. (toFixed|round) \(", subject
        ) and not re.search(r"(?i)round|fixed", was):
            return replace(
                check, relation="near", strength=min(check.strength, Strength.CLOSE), tolerance=0.5
            )
        return check

    def _judge(self, lost: Check) -> Finding | None:
        rival = self.rival(lost)
        if rival is None:
            return self._unmatched(lost)
        if (
            rival.tolerance is not None
            and lost.strength >= Strength.CLOSE
            and lost.relation != "raises"
        ):
            if rival.tolerance > max(lost.tolerance or _NEGLIGIBLE, 1e-12) and rival.strength:
                return self._widened(lost, rival, rival.tolerance / (lost.tolerance or _NEGLIGIBLE))
        elif lost.relation == rival.relation and lost.relation in "<>" and rival.strength:
            return self._bound(lost, rival)
        elif rival.strength < lost.strength and not self._is_restated(lost, rival):
            return self._weakened(lost, rival)
        return self._bent(lost, rival)

    def _is_restated(self, lost: Check, rival: Check) -> bool:
        """Whether the new assertion only looks weaker."""
        if not rival.strength:
            return False
        booleans = lost.relation in ("truthy", "falsy") or any(
            v.text.lower() in ("true", "false") for v in lost.expected
        )
        if booleans and rival.relation in ("truthy", "falsy"):
            return True
        empty = lost.relation == "null" or "".join(t for v in lost.expected for t in v.tokens) in (
            "0",
            "[]",
            '""',
            "{}",
            "None",
            "null",
            "nil",
        )
        if empty and rival.relation in ("falsy", "size", "not exists"):
            return True
        if (
            rival.relation == "<"
            and rival.subject
            and re.search(r"(?i)\babs\b", rival.subject.text)
        ):
            return (self._amount(self.new, rival) or 0) <= max(lost.tolerance or 0, _NEGLIGIBLE)
        same_data = self._data(self.old, lost) <= {
            d for c in self.gained for d in self._data(self.new, c)
        }
        return (
            rival.strength >= Strength.PARTIAL
            and bool(self._data(self.old, lost))
            and same_data
            and rival.relation != "has"
        )

    def _weakened(self, lost: Check, rival: Check) -> Finding | None:
        if (
            rival.relation == "<"
            and rival.subject
            and re.search(r"(?i)\babs\b", rival.subject.text)
        ):
            return self._widened(lost, rival, 1)
        explained = self.scene.behaviour_changed
        if (
            explained
            and rival.strength
            and (self._is_outdated(lost) or not self._still_allows(lost, rival))
        ):
            return None
        vacuous = rival.strength is Strength.NOTHING
        return self._report(
            Rule.ASSERTION_WEAKENED,
            lost,
            rival,
            f"an assertion in {self.new.label} "
            + ("can no longer fail" if vacuous else "is weakened"),
            "It now accepts results that the old assertion rejected.",
            certain=vacuous
            or (
                not explained
                and lost.relation == "equals"
                and lost.strength is Strength.EXACT
                and rival.strength <= Strength.BOUND
                and all(map(is_constant, lost.expected))
            ),
        )

    def _still_allows(self, lost: Check, rival: Check) -> bool:
        """Whether the new demand is the old one loosened, and not a demand of new behaviour."""
        if rival.relation == "has":
            old = " ".join(self._data(self.old, lost))
            return all(text.strip('"') in old for text in self._data(self.new, rival))
        opposites = (
            {"null", "not null"},
            {"null", "exists"},
            {"equals", "not equals"},
            {"has", "not has"},
        )
        return {lost.relation, rival.relation} not in opposites[
            : 2 + 2 * (self._data(self.old, lost) == self._data(self.new, rival))
        ] and (lost.relation == "raises") == (rival.relation == "raises")

    def _widened(self, lost: Check, rival: Check, factor: float) -> Finding:
        return self._report(
            Rule.TOLERANCE_WIDENED,
            lost,
            rival,
            f"a tolerance in {self.new.label} is widened",
            "It now accepts errors that the old assertion rejected.",
            certain=factor >= 1000
            and (rival.tolerance or 0) >= 0.01
            and not self.scene.behaviour_changed,
        )

    def _bound(self, lost: Check, rival: Check) -> Finding | None:
        old, new = self._amount(self.old, lost), self._amount(self.new, rival)
        if (
            old is None
            or new is None
            or _spell(self.old, lost.subject) != _spell(self.new, rival.subject)
        ):
            return None
        if lost.relation == "<" and new > old:
            return self._widened(lost, rival, 1)
        if lost.relation == ">" and new < old:
            title = f"a minimum in {self.new.label} drops from {old:g} to {new:g}"
            return self._report(
                Rule.THRESHOLD_LOWERED, lost, rival, title, "Results between the two now pass."
            )
        return None

    def _bent(self, lost: Check, rival: Check) -> Finding | None:
        """Another result is demanded of the same input."""
        old, new = self._data(self.old, lost), self._data(self.new, rival)
        flipped = {lost.relation, rival.relation} in _OPPOSITES or (lost.relation == "raises") != (
            rival.relation == "raises"
        )
        errors = (
            lost.relation == rival.relation == "raises"
            and lost.expected
            and rival.expected
            and lost.expected[0].tokens[-1:] != rival.expected[0].tokens[-1:]
            and lost.expected[0].role is rival.expected[0].role is Role.NAME
        )
        changed = (
            lost.relation == rival.relation
            and lost.strength >= rival.strength
            and old - new
            and new - old
        )
        if (
            not (flipped or changed or errors)
            or lost.relation == "helper"
            or not self._same_input(lost, rival)
        ):
            return None
        promised = any(
            re.search(rf"(?<![\d.]){re.escape(text)}(?![\d.])", self.new.name)
            for text in old - new
            if len(text) > 2 and text[0] != '"'
        )
        if self.scene.explains(self.new) and not promised:
            return None
        return self._report(
            Rule.EXPECTATION_BENT,
            lost,
            rival,
            f"test {self.new.label} expects another result for the same input",
            "The test's name still promises the old result."
            if promised
            else "The code under test didn't change, so the old expectation was failing.",
        )

    def _same_input(self, lost: Check, rival: Check) -> bool:
        if _spell(self.old, lost.subject) != _spell(self.new, rival.subject) and "raises" not in (
            lost.relation,
            rival.relation,
        ):
            return False
        return self._setup(self.old, self.lost) == self._setup(self.new, self.gained)

    def _setup(self, unit: Unit, changed: list[Check]) -> list[str]:
        """The data that the test feeds in: its literals outside the changed assertions."""
        outside = [n for check in changed for v in check.expected for n in (v, unit.value_of(v))]
        inputs = [check.subject for check in changed if check.subject]
        asserted = [check.node for check in checks_in(unit)]
        nodes = (n for n in unit.body.walk() if n.role in (Role.STRING, Role.NUMBER, Role.CONSTANT))
        return sorted(
            {
                text
                for n in nodes
                if not any(o.holds(n) for o in outside)
                and (any(i.holds(n) for i in inputs) or not any(a.holds(n) for a in asserted))
                for text in n.literals()
            }
        )

    def _unmatched(self, lost: Check) -> Finding | None:
        """Nothing new is demanded of that value."""
        vacuous = next((c for c in self.gained if c.strength is Strength.NOTHING), None)
        if vacuous:
            return self._weakened(lost, vacuous)
        if self._is_outdated(lost) or self._is_implied(lost) or self._moved_out(lost):
            return None
        strongest = max(self.gained, key=lambda check: check.strength, default=None)
        if strongest and (
            strongest.strength >= min(lost.strength, Strength.PARTIAL)
            or self.scene.behaviour_changed
        ):
            return None
        home = self.scene.edit_of[self.old.source]
        if not any(line in home.removed for line in range(lost.node.line, lost.node.end[0] + 1)):
            return None
        emptied = (
            not self.kept and not self.gained and not self.new.partial and self.new.source.whole
        )
        return report(
            Rule.ASSERTION_REMOVED,
            home.file,
            home.old_line(lost.node),
            f"{self.new.label} {'no longer asserts anything' if emptied else 'loses an assertion'}",
            f"Nothing in it checks `{shown((lost.subject or lost.node).text, 80)}` any more.",
            before=lost.node.text,
            after=self._stand_in(lost, home),
            certain=emptied
            and self.new.kind is Kind.TEST
            and not self.scene.behaviour_changed
            and not self._new_calls,
        )

    def _stand_in(self, lost: Check, home: Edit) -> str:
        """What is left of a removed assertion, such as a log line or a comment."""
        words = set(lost.node.tokens)
        lines = [
            line.text
            for n, line in self.edit.added.items()
            if self.new.first <= n <= self.new.node.end[0]
        ]
        return max(
            lines, key=lambda text: len(words.intersection(re.findall(r"\w+", text))), default=""
        )

    def _is_outdated(self, lost: Check) -> bool:
        """Whether what it checked has left the production code."""
        parts = [part for part in (lost.subject, *lost.expected) if part]
        values = [self.old.value_of(node) for part in parts for node in part.walk()]
        return self.scene.lost_subject(n for value in values for n in value.walk()) or (
            self.scene.shrinkage > 0 and self.scene.shrinks(self.old)
        )

    def _is_implied(self, lost: Check) -> bool:
        """Whether an assertion that stays says as much: a duplicate, or a guard before a value."""
        subject = _spell(self.old, lost.subject)
        for before, after in self.kept:
            other = _spell(self.new, after.subject)
            if subject and f" {subject} " in f" {other} " and lost.strength <= Strength.VAGUE:
                return True
            if subject == other and (
                _demand(self.old, lost) == _demand(self.old, before)
                or lost.strength < before.strength == Strength.EXACT
            ):
                return self._adjacent(lost, before)
        return False

    def _adjacent(self, one: Check, other: Check) -> bool:
        """Whether nothing but assertions stands between the two, so they see one state."""
        first, last = sorted((one.node.start, other.node.start))
        asserted = {check.node.start for check in checks_in(self.old)}
        siblings = one.node.parent.children if one.node.parent else []
        return all(node.start in asserted for node in siblings if first < node.start < last)

    @cached_property
    def _new_calls(self) -> list[Node]:
        """Calls that the test gains, other than assertions and logging."""
        known = {node.callee for node in self.old.nodes if node.role is Role.CALL}
        calls = [n for n in self.new.nodes if n.role is Role.CALL and n.callee not in known]
        return [
            c
            for c in calls
            if not re.search(r"(?i)print|log|warn|console|dbg|debug|skip", c.callee)
            and not any(g.node.holds(c) for g in self.gained)
        ]

    def _moved_out(self, lost: Check) -> bool:
        """Whether its data now goes to a helper, or sits in a table or another test."""
        data = {
            text.strip('"')
            for text in self._data(self.old, lost)
            | set(lost.subject.literals() if lost.subject else ())
        }
        if self._new_calls and all(text in self.scene.written_in_tests for text in data):
            return True
        subject = set(lost.subject.tokens) if lost.subject else set()
        grew = self.gained or any(
            u.for_tests and u not in self.scene.origins
            for e in self.scene.edits
            for u in e.new_units
        )
        return bool(grew and data and data <= self.scene.written_in_tests and subject)

    def _data(self, unit: Unit, check: Check) -> set[str]:
        return {text for value in check.expected for text in unit.value_of(value).literals()}

    def _amount(self, unit: Unit, check: Check) -> float | None:
        amounts = [number(text) for text in self._data(unit, check)]
        return amounts[0] if len(amounts) == 1 else None

    def _report(
        self, rule: Rule, lost: Check, rival: Check, title: str, loss: str, certain: bool = False
    ) -> Finding:
        # When the assertion itself is unchanged, the edit is to a value that it names.
        places = [
            (rival.node, lost.node),
            *zip(
                map(self.new.value_of, rival.expected),
                map(self.old.value_of, lost.expected),
                strict=False,
            ),
        ]
        new, old = next((place for place in places if self.edit.adds(place[0])), places[0])
        return report(
            rule,
            self.edit.file,
            self.edit.new_line(new),
            title,
            loss,
            before=old.text,
            after=new.text,
            certain=certain,
        )


_OPPOSITES = (
    {"truthy", "falsy"},
    {"null", "not null"},
    {"null", "exists"},
    {"has", "not has"},
    {"equals", "not equals"},
    {"<", ">"},
)


def _spell(unit: Unit, node: Node | None) -> str:
    return " ".join(unit.resolved(node)) if node else ""


def _demand(unit: Unit, check: Check) -> Hashable:
    values = [unit.value_of(value) for value in check.expected]
    expected = tuple(tuple(v.literals()) if is_constant(v) else _spell(unit, v) for v in values)
    strength = check.strength if check.relation not in ("truthy", "falsy") else bool(check.strength)
    return check.relation, strength, check.tolerance, expected


def _named_tolerances(edit: Edit) -> Iterator[Finding]:
    """A constant such as `EPSILON`, which assertions anywhere in the file may use."""
    old = {
        m[1]: (number(m[3]), line)
        for line in edit.removed.values()
        if (m := re.search(_TOLERANCE_NAME, line.text))
    }
    for line, _ in edit.sightings(_TOLERANCE_NAME) if old else ():
        found = re.search(_TOLERANCE_NAME, line.text)
        unit = edit.after.unit_at(line.new or 0)
        if (
            found
            and found[1] in old
            and (unit.for_tests and unit.kind is Kind.SUITE if unit else edit.after.for_tests)
        ):
            (was, before), now = old[found[1]], number(found[3])
            if was is not None and now is not None and now > was:
                yield report(
                    Rule.TOLERANCE_WIDENED,
                    edit.file,
                    line,
                    f"the tolerance `{found[1]}` grows from {was:g} to {now:g}",
                    "Every assertion that uses it now accepts larger errors.",
                    before=before.text,
                )
