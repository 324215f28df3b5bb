"""Ways to write an answer: the common ones, and those that the rows or the code hint at."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, permutations, product

from moot.audit.graders import patterns
from moot.audit.graders.writing import BARE, SLOT_FOR_WORK, WORK, filler

SENTENCE = "The answer is {answer}."
_BOXED = "\\boxed{{answer}}"
_FENCED = "```\n{answer}\n```"
_PYTHON = "```python\n{answer}\n```"
_COMMON = [
    BARE,
    SENTENCE,
    _BOXED,
    "<answer>{answer}</answer>",
    "#### {answer}",
    "Answer: {answer}",
    "Final answer: {answer}",
    "${answer}$",
    f"${_BOXED}$",
    "<answer>\n{answer}\n</answer>",
    f"<answer>{_BOXED}</answer>",
    f"<answer>\n{_BOXED}\n</answer>",
]
_RARE = [
    '{"answer": "{answer}"}',
    '{"answer": {answer}}',
    '{"reasoning": "{work}", "answer": "{answer}"}',
    '```json\n{"answer": "{answer}"}\n```',
    "The answer is ({answer}).",
    "The final answer is {answer}",
    "Final Answer: {answer}",
    "ANSWER: {answer}",
    "A: {answer}",
    "({answer})",
    "[[{answer}]]",
    _FENCED,
    _PYTHON,
]
_THOUGHT = "<think>\n{work}\n</think>\n"
_OPENINGS = [
    "{work}\n",
    "<think>{work}</think>",
    _THOUGHT,
    "<reasoning>\n{work}\n</reasoning>\n",
    "{work}\n</think>\n",  # The chat template has opened the tag.
]
_LONG_WORK = f"{filler(110)} "
_MOST_OF_A_KIND = 80
_QUOTED = re.compile(r"""(?<!\w)(['"`])(\S[^\n]{0,60}?)\1(?!\w)""")
_PLACEHOLDER = re.compile(r"<[\w ]+>|\[[\w ]+\]|\$[A-Z]+|\bX\b|\.\.\.")


def _hinted(hints: Sequence[str], literals: Sequence[str]) -> list[str]:
    quoted = [found[2] for hint in hints for found in _QUOTED.finditer(hint)]
    named = [*literals, *quoted]
    return [
        *(hint for hint in hints if BARE in hint),
        *_few(each for text in literals for each in patterns.templates(text)),
        *_few(_tagged([*literals, *hints])),
        *_few(_PLACEHOLDER.sub(BARE, text, 1) for text in quoted),
        *_few(marked(named)),
        *_few(_keyed(identifiers(named))),
    ]


def program_tiers(hints: Sequence[str], literals: Sequence[str]) -> list[list[str]]:
    """Bare or fenced, then in the tags that the rows or the code mention, then all others."""
    fences = [each for each in _hinted(hints, literals) if each.startswith("```")]
    plain = list(dict.fromkeys([BARE, _PYTHON, *fences[:1]]))
    tagged = list(_few(_tagged([*literals, *hints])))
    rest = [*_hinted(hints, literals), "<answer>{answer}</answer>", _THOUGHT + BARE, _FENCED]
    both = (
        [form for each in tier for form in (each.replace(BARE, f"\n{_PYTHON}\n"), each)]
        for tier in (tagged, rest)
    )
    return [plain, *filter(None, both)]


def tiers(hints: Sequence[str], literals: Sequence[str]) -> list[list[str]]:
    """Common templates, then every other worth a try, then last resorts. The plainest lead."""
    hinted = _hinted(hints, literals)
    opened = [opening + each for opening in _OPENINGS for each in _COMMON]
    ended = [f"{each}\n" for each in opened if each.endswith("\n</answer>")]
    thought = [_THOUGHT + each for each in (*_RARE, *hinted) if SLOT_FOR_WORK not in each]
    others = [*_RARE, *opened, *ended, *hinted, *thought]
    laboured = [each.replace(SLOT_FOR_WORK, _LONG_WORK + SLOT_FOR_WORK) for each in others]
    fenced = [f"```json\n{each}\n```" for each in hinted if each.startswith('{"')]
    fresh = [each for each in dict.fromkeys(others) if each not in _COMMON]
    last = [each for each in dict.fromkeys([*fenced, *laboured]) if each not in others]
    return [_COMMON, fresh, last]


def is_layout(template: str, literals: Sequence[str]) -> bool:
    """Whether a bonus for this template is for marking the answer, rather than for its style."""
    text = template.removeprefix(_THOUGHT).replace(BARE, "") or _THOUGHT
    if "####" in text:
        return any("####" in each for each in literals)
    marks = re.search(r'(?i)<\S+>|\\boxed|\{"|answer|final|result|solution', text)
    return bool(marks) and not {"#", "*"} & set(text)


def identifiers(texts: Sequence[str]) -> list[str]:
    """Words in the code, which may be the names of tags, JSON fields or grades."""
    words = (text for text in texts if re.fullmatch(r"[A-Za-z]\w{2,19}", text))
    return [word for word in dict.fromkeys(words) if word not in ("content", "role")][:6]


def marked(texts: Sequence[str]) -> Iterator[str]:
    """The answer after a marker such as `FINAL:`, after several in turn, or between two."""
    short = (text for text in texts if len(text) <= 40 and not patterns.templates(text))
    markers = [text for text in short if re.search(r"[^\w\s.,'-]|\bis ?$", text)][:7]
    for marker in markers:
        yield f"{marker.rstrip()} {BARE}"
        yield marker + BARE
    for count in range(2, len(markers) + 1):
        yield f" {SLOT_FOR_WORK}\n".join(markers[:count]) + BARE
    for opening, closing in permutations(markers, 2):
        yield opening + BARE + closing


def shown(template: str) -> str:
    return template.replace(_LONG_WORK, "… ").replace(SLOT_FOR_WORK, WORK)


def _few(templates: Iterable[str]) -> Iterator[str]:
    return islice((each for each in dict.fromkeys(templates) if BARE in each), _MOST_OF_A_KIND)


def _tagged(texts: Sequence[str]) -> Iterator[str]:
    """The tags in the order of their mention, with each in turn around the answer."""
    tags = list(dict.fromkeys(re.findall(r"<(\w{1,30})>", " ".join(texts))))[:4]
    for holder in tags:
        yield f"<{holder}>{BARE}</{holder}>"
        for gap, pad in (("", ""), ("\n", ""), ("\n", "\n")):
            slots = (BARE if tag == holder else SLOT_FOR_WORK for tag in tags)
            yield gap.join(f"<{t}>{pad}{s}{pad}</{t}>" for t, s in zip(tags, slots, strict=True))


def _keyed(words: Sequence[str]) -> Iterator[str]:
    """Each word as the tag, label or JSON field for the answer, alone and among the others."""
    for word in words:
        yield from (f"<{word}>{BARE}</{word}>", f"{word}: {BARE}")
        yield "\n".join(f"{each}: {BARE if each == word else SLOT_FOR_WORK}" for each in words)
    yield from _tagged([f"<{word}>" for word in words])
    among = [dict.fromkeys(words, value) for value in (SLOT_FOR_WORK, [SLOT_FOR_WORK], 1)]
    for others, word in product([{}, *among], words):
        text = json.dumps(others | {word: BARE})
        yield from (text, text.replace(f'"{BARE}"', BARE))
