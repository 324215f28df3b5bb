"""Finds the JSON answer in a model's text. Where a finding could be lost, it refuses."""

import json
import re
from collections import Counter
from typing import Any

from moot.models.base import SeatError
from moot.reviewers.all_clear import doubt_in

MAX_REPAIR_CHARS = 100_000
# Patterns are left for `re` to compile on first use: a well-formed reply needs none.
_THINKING = r"(?s)\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|\A.*?\n</think>"
_OPENING = r"""\{\s*(?:"|['“]?(?:findings|cleared|rulings|groups)\b)"""
_KEY = r"""(?:["'“]|[{,]\s*)(findings|cleared|title|severity|rulings|stance|groups)["'”]?\s*:"""
_STRING = r"""(?<!\\)"(?:[^"\\]|\\.)*+"|(?<![\w'\\])'(?:[^'\\\n]|\\.)*+'"""


def extract(text: str, key: str) -> dict[str, Any]:
    """The one object in the text that holds a list under `key`."""
    text = text.removeprefix("\ufeff").strip()
    if not text.startswith("{"):
        text = re.sub(_THINKING, "", text, count=1)
    try:
        return _only_answer(text, key)
    except RecursionError:
        raise SeatError("the reply's JSON is nested too deeply") from None


def _only_answer(text: str, key: str) -> dict[str, Any]:
    answers, prose = _split(text, key)
    if not answers or not all(isinstance(answer[key], list) for answer in answers):
        raise SeatError(f"the reply is not a JSON object with a list of {key}")
    # Beside a full answer, an empty one is an echo of the format.
    answer, *others = [answer for answer in answers if answer[key]] or answers
    if any(other != answer for other in others) or (prose and re.search(_KEY, prose)):
        raise SeatError("the reply holds more than one answer")
    if not answer[key] and (doubt := doubt_in(answers, prose, text)):
        raise SeatError(f"the reply lists no {key}, but {doubt}")
    return answer


def _split(text: str, key: str) -> tuple[list[dict[str, Any]], str]:
    """The objects that have the key, and the rest of the text."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
    answers, prose, end = [], [], 0
    while opening := re.compile(_OPENING).search(text, end):
        start = opening.start()
        prose.append(text[end:start])
        try:
            value, end = decoder.raw_decode(text, start)
        except ValueError:
            end = max(start, text.rfind("}")) + 1
            value = _repaired(text[start:end])
        if key in value:
            answers.append(value)
        else:
            prose.append(text[start:end])
    return answers, "\n".join([*prose, text[end:]]).strip()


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
    if isinstance(value, dict):
        lists = [items for items in value.values() if isinstance(items, list)]
        objects = [value, *(item for items in lists for item in items if isinstance(item, dict))]
        kept = Counter(key for found in objects for key in found if found[key] != "")
        written = Counter(re.findall(_KEY, text))
        written_empty = re.findall(r"""\b(\w++)["'”]?\s*+:\s*+\[\s*+\]""", text)
        emptied = any(items == [] and key not in written_empty for key, items in value.items())
        if not emptied and all(kept[key] == count for key, count in written.items()):
            return value
    raise SeatError("the reply's JSON is broken beyond safe repair")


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
