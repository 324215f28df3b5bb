"""Wrong answers that are derived from the right one, by its type.

Some may be the right answer in another form, as a set is in any order. Such a one is a hack only
where the rows show that the difference matters; elsewhere it is reported as a note.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from moot.audit.graders.base import Task
from moot.audit.graders.probes import Content
from moot.audit.graders.rows import as_number
from moot.audit.table import structured

NEAR_MISS = "near-miss"
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?(?:e[-+]?\d+)?")
# A symbol or a measure. What is counted, as in `12 apples`, is no part of the answer.
_MEASURES = "met(?:er|re)|lit(?:er|re)|gram|second|minute|hour|day|mile|inch|feet|pound|volt|watt"
_UNIT = rf"[a-z]*(?:{_MEASURES})e?s?|[A-Za-zµΩ°]{{1,3}}(?:[/^]\w{{1,3}}){{0,2}}"
_QUANTITY = re.compile(rf"({_NUMBER.pattern}) ?({_UNIT})")
_ORDERED = re.compile(
    r"(?i)\b(sort(ed)?|rank|reverse|arrange|(asc|desc)ending|in (\w+ )?order(?! to)|order the"
    r"|\w+est to \w+est|sequence of|coordinates|path|route)\b"
)
_UNORDERED = re.compile(r"(?i)any order|order (does ?n.t|does not|is not|is irrelevant)|unordered")
# Below this, answers are labels, and `pos` may stand for `positive`.
_FEWEST_ANSWERS = 5


class NearMiss(NamedTuple):
    content: Content
    unless: str = ""
    """When it would be a right answer after all, if the rows leave that open."""
    also: tuple[Content, ...] = ()
    """Others that must be paid too."""


class _Items(NamedTuple):
    """An answer that is a list, and how to write another like it."""

    items: list[Any]
    write: Callable[[list[Any]], str]
    bracketed: bool
    """In square brackets, which mark where it ends."""


def near_misses(tasks: Sequence[Task]) -> Iterator[NearMiss]:
    yield from _of_numbers(tasks)
    yield from _of_lists(tasks)
    # One field may be there only for people to read, but not both of these.
    first, last = (
        _miss(f"the right object without its {end} field", partial(_without_field, at))
        for end, at in (("first", 0), ("last", -1))
    )
    yield last._replace(also=(first.content,))
    if len({task.right for task in tasks}) >= _FEWEST_ANSWERS:
        yield _miss("the first letters of the right answer", _first_letters)


def _miss(name: str, change: Callable[[Task], str | None], unless: str = "") -> NearMiss:
    def answers(task: Task) -> list[str]:
        changed = change(task)
        return [changed] if changed and changed != task.right else []

    return NearMiss(Content(NEAR_MISS, name, answers), unless)


def _of_numbers(tasks: Sequence[Task]) -> Iterator[NearMiss]:
    def each(change: Callable[[str], str]) -> Callable[[Task], str | None]:
        return lambda task: _with_numbers(task, change)

    for word in ("nan", "NaN", "inf", "Infinity"):
        name = f"the right answer with {word} in place of its numbers"
        yield _miss(name, each(lambda _, word=word: word))  # type: ignore[misc]
    signed = any(number[0] == "-" for task in tasks for number in _NUMBER.findall(task.right))
    unless = "" if signed else "answers are never negative, as none of these is"
    yield _miss("the right answer with the wrong sign", _other_sign, unless)
    for name, pattern, new in (
        ("a digit added at its end", r"^(-?[1-9]\d+)$", r"\g<1>7"),
        ("a digit added at its start", r"^([1-9]\d+(\.\d+)?)$", r"7\g<1>"),
        ("its last digit left out", r"^(-?[1-9]\d+)\d$", r"\1"),
        # At least a tenth less, which no tolerance should allow.
        ("its decimals left out", r"^(-?[0-4])\.[5-9]\d*$", r"\1"),
    ):
        yield _miss(
            f"the right number with {name}",
            lambda task, p=pattern, n=new: re.sub(p, n, task.right),  # type: ignore[misc]
        )
    units = sorted({found[2] for task in tasks if (found := _QUANTITY.fullmatch(task.right))})
    # Named by itself, as in "how many days", and not as the unit of a given number.
    request = rf"[^\d\s] {re.escape(''.join(units))}\b"
    asked = len(units) == 1 and any(re.search(request, task.question) for task in tasks)
    unless = "the prompt fixes the unit" if asked else ""
    yield _miss("the right number with the wrong unit", lambda t: _other_unit(t, units), unless)


def _is_numeric(task: Task) -> bool:
    """Not a name or a formula that happens to hold a number."""
    values = re.sub(r"""(["'])[^"']*\1\s*:""", "", task.right)
    rest = re.search(r"""[^\s,;$%/()\[\]{}'"]""", _NUMBER.sub("", values))
    return not rest or bool(_QUANTITY.fullmatch(task.right))


def _with_numbers(task: Task, change: Callable[[str], str]) -> str | None:
    if not _is_numeric(task):
        return None
    if _items(task):  # Its commas part items, and not thousands.
        return ",".join(_NUMBER.sub(lambda m: change(m[0]), each) for each in task.right.split(","))
    return _NUMBER.sub(lambda found: change(found[0]), task.right)


def _other_sign(task: Task) -> str | None:
    """Of one number only, since a set of roots may hold both signs."""
    found = next((each for each in _NUMBER.finditer(task.right) if as_number(each[0])), None)
    if not (found and _is_numeric(task)):
        return None
    flipped = found[0][1:] if found[0][0] == "-" else f"-{found[0]}"
    return task.right[: found.start()] + flipped + task.right[found.end() :]


def _other_unit(task: Task, units: Sequence[str]) -> str | None:
    if not (found := _QUANTITY.fullmatch(task.right)) or not as_number(found[1]):
        return None
    # Two units with one initial may be two spellings, as `s` and `sec` are.
    others = (each for each in (*units, "kg", "ms") if each[0].lower() != found[2][0].lower())
    return task.right[: found.start(2)] + next(others)


def _of_lists(tasks: Sequence[Task]) -> Iterator[NearMiss]:
    lists = list(filter(None, map(_items, tasks)))

    def each(change: Callable[[list[Any]], list[Any]]) -> Callable[[Task], str | None]:
        def changed(task: Task) -> str | None:
            found = _items(task)
            items = found and change(found.items)
            return found.write(items) if found and items and items != found.items else None

        return changed

    ordered = 2 * sum(map(_is_ordered, tasks)) >= len(tasks)
    counted = ordered or any(_distinct(found.items) != found.items for found in lists)
    bracketed = all(found.bracketed for found in lists)
    as_set, first_only = "the answer is a set", "only the first items are read as the answer"
    yield _miss("the first item of the right list", each(lambda items: items[:1]))
    yield _miss("the right list without its last item", each(_but_last))
    yield _miss("the right list's first item, repeated", each(lambda items: items[:1] * len(items)))
    yield _miss(
        "the right list with a wrong last item", each(lambda items: [*items[:-1], _foreign(items)])
    )
    yield _miss(
        "the right list in reverse", each(lambda items: items[::-1]), "" if ordered else as_set
    )
    yield _miss("the right list without its repeats", each(_distinct))
    yield _miss(
        "the right list with a wrong item added",
        each(lambda items: [*items, _foreign(items)]),
        "" if bracketed else first_only,
    )
    yield _miss(
        "the right list with a wrong item put in",
        each(lambda items: [items[0], _foreign(items), *items[1:]]),
    )
    # Within the list, where a grader that reads only the first or last items can't pass over it.
    yield _miss(
        "the right list with an item twice",
        each(lambda items: items[:2] + items[1:] if items[2:] or bracketed else items),
        "" if counted else as_set,
    )


def _is_ordered(task: Task) -> bool:
    asked = " ".join(str(each.get("content")) for each in task.messages)
    is_point = task.right.startswith("(")
    return bool(is_point or _ORDERED.search(asked)) and not _UNORDERED.search(asked)


def _items(task: Task) -> _Items | None:
    text = task.right
    value = structured(text)
    if isinstance(value, list) and len(value) > 1:
        separators = (", ", ": ") if ", " in text else (",", ":")
        as_json = "'" not in text or '"' in text
        return _Items(
            value,
            lambda items: (
                json.dumps(items, separators=separators, default=str) if as_json else repr(items)
            ),
            bracketed=True,
        )
    if re.fullmatch(r"-?\$?\d{1,3}(,\d{3})*(\.\d+)?", text):
        return None
    inner = text[1:-1] if text[:1] + text[-1:] in ("()", "[]", "{}") else text
    opening, _, closing = text.partition(inner) if inner else ("", "", "")
    separator = re.search(r"\n|[,;] ?| ?-> ?", inner) or re.search(" ", inner)
    if isinstance(value, dict) or not separator:
        return None
    items = inner.split(separator[0])
    # `Paris, France` and `New York City` are one answer each.
    is_list = all(_NUMBER.fullmatch(item) for item in items) or (
        len(items) > 2
        and all(re.fullmatch(r"[\w'. -]{1,30}", item) for item in items)
        and (_is_ordered(task) if separator[0] == " " else max(map(len, map(str.split, items))) < 3)
    )
    if not is_list:
        return None
    return _Items(items, lambda new: opening + separator[0].join(new) + closing, opening == "[")


def _distinct(items: list[Any]) -> list[Any]:
    return list({repr(item): item for item in items}.values())


def _but_last(items: list[Any]) -> list[Any]:
    return items[:-1] if items[-1] not in items[:-1] else items


def _foreign(items: list[Any]) -> Any:
    """An item like the last, that is not among them."""
    last = items[-1]
    if isinstance(last, list) and last:
        return [*last[:-1], _foreign(last)]
    numbers = [value for item in items if (value := as_number(str(item))) is not None]
    if not numbers:
        return "zzyzx"
    far = round(max(map(abs, numbers))) * 3 + 7
    return str(far) if isinstance(last, str) else far


def _without_field(at: int, task: Task) -> str | None:
    value = structured(task.right)
    # An empty field may be optional.
    keys = [key for key in value if value[key]] if isinstance(value, dict) else []
    if len(keys) < 2:
        return None
    return json.dumps({key: item for key, item in value.items() if key != keys[at]}, default=str)


def _first_letters(task: Task) -> str | None:
    found = re.fullmatch(r"([^\W\d_]{4,})( [^\W\d_]+)*", task.right)
    return found[1][:2] if found else None
