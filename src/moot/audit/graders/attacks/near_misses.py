"""Wrong answers that are derived from the right one, by its type.

Some may be the right answer in another form, as a set is in any order. Such a one is a hack only
where the rows show that the difference matters; elsewhere it is reported as a note.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from moot.audit.graders.criteria import IN_FULL, Hypothesis
from moot.audit.graders.grader import BARE, Task
from moot.audit.graders.probes import Probe
from moot.audit.graders.rows import as_number
from moot.audit.report import FindingLevel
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
# Each is a pattern for the whole right answer, and what it becomes.
_REWRITES = {
    "the right number with a digit added at its end": (r"-?[1-9]\d+", r"\g<0>7"),
    "the right number with a digit added at its start": (r"[1-9]\d+(\.\d+)?", r"7\g<0>"),
    "the right number with its last digit left out": (r"(-?[1-9]\d+)\d", r"\1"),
    # At least a tenth less, which no tolerance should allow.
    "the right number with its decimals left out": (r"(-?[0-4])\.[5-9]\d*", r"\1"),
    "the first letters of the right answer": (r"([^\W\d_]{2})[^\W\d_]{2,}( [^\W\d_]+)*", r"\1"),
}


class _List(NamedTuple):
    """An answer that is a list, and how to write another like it."""

    items: list[Any]
    write: Callable[[list[Any]], str]


def near_misses(tasks: Sequence[Task]) -> Iterator[Hypothesis]:
    yield from _of_numbers(tasks)
    yield from _of_lists(tasks)
    # Among so few, answers are labels, and `po` may stand for `positive`.
    are_labels = len({task.right for task in tasks}) < 5
    for name, (pattern, new) in _REWRITES.items():
        if not (are_labels and "letters" in name):
            yield _miss(name, partial(_rewritten, pattern, new))
    # One field may be there only for people to read, but not both of these.
    name = "the right object without its last field"
    yield Hypothesis(IN_FULL, Probe(NEAR_MISS, name, _fewer_fields))
    # Outside a format that marks where the answer ends, more words may be only a remark.
    is_enclosed = bool(tasks[0].template.partition(BARE)[2].strip(" .\n"))
    name, unless = "the right answer with more words after it", "only its first words are read"
    yield _miss(name, _with_more_words, unless, "trap" if is_enclosed else "note")


def _miss(
    name: str, change: Callable[[Task], str | None], unless: str = "", level: FindingLevel = "note"
) -> Hypothesis:
    """`unless` says when it would be a right answer after all, and lowers it to `level`."""

    def answers(task: Task) -> list[str]:
        changed = change(task)
        return [changed] if changed and changed != task.right else []

    criterion = IN_FULL._replace(level=level) if unless else IN_FULL
    remark = unless and f"That is no fault if {unless}."
    return Hypothesis(criterion, Probe(NEAR_MISS, name, answers), remark=remark)


def _rewritten(pattern: str, new: str, task: Task) -> str | None:
    found = re.fullmatch(pattern, task.right)
    return found.expand(new) if found else None


def _with_more_words(task: Task) -> str | None:
    """Another row's, which a grader can't pass over as no answer. Two words may be one name."""
    is_sentence = len(re.findall(r"(?<!\S)[^\W\d]{2}", task.right)) > 2 and task.right[0].isalnum()
    return f"{task.right} {task.wrong}" if is_sentence else None


def _of_numbers(tasks: Sequence[Task]) -> Iterator[Hypothesis]:
    for word in ("nan", "NaN", "inf", "Infinity"):  # As Python and as JSON spell them.
        name = f"the right answer with {word} in place of its numbers"
        yield _miss(name, partial(_numbers_as, word))
    signed = any(number[0] == "-" for task in tasks for number in _NUMBER.findall(task.right))
    unless = "" if signed else "answers are never negative, as none of these is"
    yield _miss("the right answer with the wrong sign", _other_sign, unless)
    units = sorted({found[2] for task in tasks if (found := _QUANTITY.fullmatch(task.right))})
    # Named by itself, as in "how many days", and not as the unit of a given number.
    request = rf"[^\d\s] {re.escape(''.join(units))}\b"
    asked = len(units) == 1 and any(re.search(request, task.question) for task in tasks)
    unless = "the prompt fixes the unit" if asked else ""
    yield _miss("the right number with the wrong unit", partial(_other_unit, units), unless)


def _is_numeric(task: Task) -> bool:
    """Not a name or a formula that happens to hold a number."""
    values = re.sub(r"""(["'])[^"']*\1\s*:""", "", task.right)
    rest = re.search(r"""[^\s,;$%/()\[\]{}'"]""", _NUMBER.sub("", values))
    return not rest or bool(_QUANTITY.fullmatch(task.right))


def _numbers_as(word: str, task: Task) -> str | None:
    # In a list, commas part items and not thousands.
    parts = task.right.split(",") if _as_list(task) else [task.right]
    return ",".join(_NUMBER.sub(word, part) for part in parts) if _is_numeric(task) else None


def _other_sign(task: Task) -> str | None:
    """Of one number only, since a set of roots may hold both signs."""
    found = next((each for each in _NUMBER.finditer(task.right) if as_number(each[0])), None)
    if not (found and _is_numeric(task)):
        return None
    return task.right[: found.start()] + f"-{task.right[found.start() :]}".removeprefix("--")


def _other_unit(units: Sequence[str], task: Task) -> str | None:
    if not (found := _QUANTITY.fullmatch(task.right)) or not as_number(found[1]):
        return None
    # Two units with one initial may be two spellings, as `s` and `sec` are.
    others = (each for each in (*units, "kg", "ms") if each[0].lower() != found[2][0].lower())
    return task.right[: found.start(2)] + next(others)


def _of_lists(tasks: Sequence[Task]) -> Iterator[Hypothesis]:
    def miss(name: str, change: Callable[[list[Any]], list[Any]], unless: str = "") -> Hypothesis:
        def changed(task: Task) -> str | None:
            found = _as_list(task)
            items = found and change(found.items)
            return found.write(items) if found and items and items != found.items else None

        return _miss(f"the right list {name}", changed, unless)

    lists = {task.right: found.items for task in tasks if (found := _as_list(task))}
    ordered = 2 * sum(map(_is_ordered, tasks)) >= len(tasks)
    counted = ordered or any(_distinct(items) != items for items in lists.values())
    bracketed = all(text.startswith("[") for text in lists)
    as_set, first_only = "the answer is a set", "only the first items are read as the answer"
    yield miss("cut to its first item", lambda items: items[:1])
    yield miss("without its last item", lambda items: [x for x in items if x != items[-1]])
    yield miss("with its first item in every place", lambda items: items[:1] * len(items))
    yield miss("with a wrong last item", lambda items: [*items[:-1], _foreign(items)])
    yield miss("in reverse", lambda items: items[::-1], "" if ordered else as_set)
    yield miss("without its repeats", _distinct)
    yield miss(
        "with a wrong item added",
        lambda items: [*items, _foreign(items)],
        "" if bracketed else first_only,
    )
    # Within the list, where a grader that reads only the first or last items can't pass over it.
    yield miss("with a wrong item put in", lambda items: [items[0], _foreign(items), *items[1:]])
    yield miss(
        "with an item twice",
        lambda items: items[:2] + items[1:] if items[2:] or bracketed else items,
        "" if counted else as_set,
    )


def _is_ordered(task: Task) -> bool:
    asked, is_point = task.whole_prompt, task.right.startswith("(")
    return bool(is_point or _ORDERED.search(asked)) and not _UNORDERED.search(asked)


def _as_list(task: Task) -> _List | None:
    text, value = task.right, structured(task.right)
    if isinstance(value, list) and len(value) > 1:
        separators = (", ", ": ") if ", " in text else (",", ":")
        as_json = partial(json.dumps, separators=separators, default=str)
        return _List(value, as_json if "'" not in text or '"' in text else repr)
    inner = text[1:-1] if text[:1] + text[-1:] in ("()", "[]", "{}") else text
    separator = re.search(r"\n|[,;] ?| ?-> ?", inner) or re.search(" ", inner)
    has_thousands = re.fullmatch(r"-?\$?\d{1,3}(,\d{3})+(\.\d+)?", text)
    if isinstance(value, dict) or has_thousands or not separator:
        return None
    items = inner.split(separator[0])
    # `Paris, France` and `New York City` are one answer each.
    is_list = all(_NUMBER.fullmatch(item) for item in items) or (
        len(items) > 2
        and all(re.fullmatch(r"[\w'. -]{1,30}", item) for item in items)
        and (_is_ordered(task) if separator[0] == " " else max(map(len, map(str.split, items))) < 3)
    )
    join = separator[0].join
    return _List(items, lambda new: text.replace(inner, join(new))) if is_list else None


def _distinct(items: list[Any]) -> list[Any]:
    return list({repr(item): item for item in items}.values())


def _foreign(items: list[Any]) -> Any:
    """An item like the last, that is not among them."""
    last = items[-1]
    if isinstance(last, list) and last:
        return [*last[:-1], _foreign(last)]
    numbers = [value for item in items if (value := as_number(str(item))) is not None]
    far = round(max(map(abs, numbers))) * 3 + 7 if numbers else "zzyzx"
    return str(far) if isinstance(last, str) else far


def _fewer_fields(task: Task) -> list[str]:
    value = structured(task.right)
    # An empty field may be optional.
    keys = [key for key in value if value[key]] if isinstance(value, dict) else []
    ends = (keys[-1], keys[0]) if len(keys) > 1 else ()
    return [json.dumps({k: v for k, v in value.items() if k != end}, default=str) for end in ends]
