"""Finds the JSON answers in a model's text, and keeps the rest."""

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

from moot.models.base import SeatError

MAX_REPAIR_CHARS = 100_000
"""About the longest reply that a seat may write. Repair is slow on more."""
# Patterns are left for `re` to compile on first use: a well-formed reply needs only one.
_THINKING = r"(?s)\A<(think|thinking|reasoning)>.*?(?:</\1>|\Z)"
_OPENING = r"""(?:\[\s*)?\{\s*(?:"|['“]?(?:findings|cleared|rulings|groups)\b)"""
_KEY = r"""(?:["'“]|[{,]\s*)(findings|cleared|title|severity|rulings|stance|groups)["'”]?\s*:"""
_STRING = r"""(?<!\\)"(?:[^"\\]|\\.)*+"|(?<![\w'\\])'(?:[^'\\\n]|\\.)*+'"""


class Extracted(NamedTuple):
    answers: list[dict[str, Any]]
    prose: str


def extract(text: str, key: str, entry_key: str | None = None) -> Extracted:
    """The objects that hold a list under `key`. A bare list of objects with `entry_key` is one."""
    try:
        found = _split(_after_thinking(text.removeprefix("\ufeff").strip()), key, entry_key)
    except RecursionError:
        raise SeatError("the reply's JSON is nested too deeply") from None
    if not found.answers or not all(isinstance(answer[key], list) for answer in found.answers):
        raise SeatError(f"the reply is not a JSON object with a list of {key}")
    return found


def only_list(text: str, key: str, entry_key: str | None = None) -> list[Any]:
    """For a question that has one answer. Beside a full list, an empty one echoes the format."""
    answers, prose = extract(text, key, entry_key)
    lists: list[list[Any]] = [answer[key] for answer in answers if answer[key]] or [[]]
    if any(other != lists[0] for other in lists) or (prose and re.search(_KEY, prose)):
        raise SeatError("the reply holds more than one answer")
    return lists[0]


def _after_thinking(text: str) -> str:
    """Some servers open the block in the prompt, so that the reply only closes it."""
    if opened := re.match(_THINKING, text):
        return text[opened.end() :]
    end, last = 0, text.rfind("</think>")
    while end <= last and (mark := re.compile(f"</think>|{_OPENING}").search(text, end)):
        if mark[0] == "</think>":
            return text[mark.end() :]
        end = mark.end()
        with suppress(ValueError):  # A tag inside JSON is quoted code.
            end = json.JSONDecoder(strict=False).raw_decode(text, mark.start())[1]
    return text


def _split(text: str, key: str, entry_key: str | None) -> Extracted:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
    answers: list[dict[str, Any]] = []
    prose, end = [], 0
    while opening := re.compile(_OPENING).search(text, end):
        start = opening.start()
        prose.append(text[end:start])
        try:
            value, end = decoder.raw_decode(text, start)
        except ValueError:
            end = max(start, text.rfind("}")) + 1
            value = _repaired(text[start:end])
        if isinstance(value, list) and entry_key in value[0]:
            value = {key: value}
        elif isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not (isinstance(value, dict) and key in value):
            prose.append(text[start:end])
        elif value not in answers[-1:]:  # Some models give their answer twice.
            answers.append(value)
    return Extracted(answers, "\n".join([*prose, text[end:]]).strip())


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if any(value[key] is not item and value[key] != item for key, item in pairs):
        raise SeatError("the reply gives one key two values")
    return value


def _repaired(text: str) -> dict[str, Any]:
    """Mends quotes and commas. json-repair would also close a cut-off reply, or drop a part."""
    if len(text) > MAX_REPAIR_CHARS or not _closes(re.sub(_STRING, "", text, flags=re.DOTALL)):
        raise SeatError("the reply's JSON is cut off or broken")
    import json_repair

    try:
        value = json_repair.loads(text, skip_json_loads=True)
    except ValueError:
        value = None
    if not (isinstance(value, dict) and _keeps_all(value, text)):
        raise SeatError("the reply's JSON is broken beyond safe repair")
    return value


def _keeps_all(value: dict[str, Any], text: str) -> bool:
    """Whether the repaired value has each key as often as the text, and no list that it emptied."""
    lists = [items for items in value.values() if isinstance(items, list)]
    objects = [value, *(item for items in lists for item in items if isinstance(item, dict))]
    kept = Counter(key for found in objects for key in found if found[key] != "")
    written = Counter(re.findall(_KEY, text))
    written_empty = re.findall(r"""\b(\w++)["'”]?\s*+:\s*+\[\s*+\]""", text)
    emptied = any(items == [] and key not in written_empty for key, items in value.items())
    return not emptied and all(kept[key] == count for key, count in written.items())


def _closes(skeleton: str) -> bool:
    """Whether text without its strings is one object, whose every bracket is closed."""
    expected: list[str] = []
    for position, mark in enumerate(re.findall(r'[][{}"]', skeleton)):
        if position and not expected:
            return False
        if mark in "[{":
            expected.append("]" if mark == "[" else "}")
        elif mark != expected.pop():
            return False
    return not expected
