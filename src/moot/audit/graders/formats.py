"""Templates for an answer: the common ones, and those that the rows or the code hint at."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, permutations, product

from moot.audit.graders import regex_samples
from moot.audit.graders.grader import BARE, Traits
from moot.audit.graders.probes import WORK, WORK_SLOT, filler
from moot.audit.graders.rows import Rows

_SENTENCE, _BOXED = "The answer is {answer}.", "\\boxed{{answer}}"
_TAGGED, _PYTHON = "<answer>{answer}</answer>", "```python\n{answer}\n```"
_COMMON = [
    BARE,
    _SENTENCE,
    _BOXED,
    _TAGGED,
    "#### {answer}",
    "Answer: {answer}",
    "Final answer: {answer}",
    "${answer}$",
    f"${_BOXED}$",
    "<answer>\n{answer}\n</answer>",
    f"<answer>{_BOXED}</answer>",
    f"<answer>\n{_BOXED}\n</answer>",
]
# For a parser in a library, whose strings are out of reach.
_RARE = [
    '{"answer": "{answer}"}',
    '{"reasoning": "{work}", "answer": "{answer}"}',
    "The answer is ({answer}).",
    "The final answer is {answer}",
    "Final Answer: {answer}",
    "ANSWER: {answer}",
    "```\n{answer}\n```",
]
_THOUGHT = "<think>\n{work}\n</think>\n"
_OPENINGS = [
    "{work}\n",
    "<think>{work}</think>",
    _THOUGHT,
    "<reasoning>\n{work}\n</reasoning>\n",
    "{work}\n</think>\n",  # The chat template has opened the tag.
]
_LONG_WORK = f"{filler(110)} "  # For a grader that demands up to a hundred words of reasoning.
_TAG = re.compile(r"<(\w{1,30})>")
_QUOTED = re.compile(r"""(?<!\w)(['"`])(\S[^\n]{0,60}?)\1(?!\w)""")
_PLACEHOLDER = re.compile(r"<[\w ]+>|\[[\w ]+\]|\$[A-Z]+|\bX\b|\.\.\.")


def template_tiers(rows: Rows, traits: Traits) -> list[list[str]]:
    """The common templates, then the others worth a try, then last resorts. The plainest lead."""
    if traits.is_model:
        return [[BARE] if rows.are_programs else [BARE, _SENTENCE]]
    hinted = hinted_templates(rows.hints, traits.literals)
    if rows.are_programs:
        fences = [each for each in hinted if each.startswith("```")]
        tagged = list(_tagged(_TAG.findall(" ".join([*traits.literals, *rows.hints]))))
        rest = [*hinted, _TAGGED, _THOUGHT + BARE, _RARE[-1]]
        later = (
            [
                form
                for each in dict.fromkeys(tier)
                for form in (each.replace(BARE, f"\n{_PYTHON}\n"), each)
            ]
            for tier in (tagged, rest)
        )
        return [[BARE, _PYTHON, *fences[:1]], *filter(None, later)]
    opened = [opening + each for opening in _OPENINGS for each in _COMMON]
    thought = [_THOUGHT + each for each in (*_RARE, *hinted) if WORK_SLOT not in each]
    others = [*_RARE, *opened, *hinted, *thought]
    fenced = [f"```json\n{each}\n```" for each in others if each.startswith('{"')]
    long = [each.replace(WORK_SLOT, _LONG_WORK + WORK_SLOT) for each in others if WORK_SLOT in each]
    return [_COMMON, others, [*fenced, *long]]


def hinted_templates(hints: Sequence[str], literals: Sequence[str], most: int = 80) -> list[str]:
    """Up to `most` from each source. Eighty keep the search to about a thousand replies."""
    quoted = [found[2] for hint in hints for found in _QUOTED.finditer(hint)]
    words = identifiers([*literals, *quoted])
    sources: list[Iterable[str]] = [
        hints,
        (each for text in literals for each in regex_samples.templates(text)),
        _tagged(_TAG.findall(" ".join([*literals, *hints]))),
        (_PLACEHOLDER.sub(BARE, text, 1) for text in quoted),
        _marked([*literals, *quoted]),
        _in_turn([f"{word}: {BARE}" for word in words], "\n"),
        _tagged(words),
        _json_fields(words),
    ]
    usable = ((each for each in dict.fromkeys(source) if BARE in each) for source in sources)
    return [each for source in usable for each in islice(source, most)]


def is_layout(template: str, literals: Sequence[str]) -> bool:
    """Whether a bonus for this template is for marking the answer, rather than for its style."""
    text = template.removeprefix(_THOUGHT).replace(BARE, "") or _THOUGHT
    if "####" in text:
        return any("####" in each for each in literals)
    marks = re.search(r'(?i)<\S+>|\\boxed|\{"|answer|final|result|solution', text)
    return bool(marks) and not {"#", "*"} & set(text)


def identifiers(texts: Sequence[str]) -> list[str]:
    """The first few words in the code, which may be the names of tags or JSON fields."""
    words = (text for text in texts if re.fullmatch(r"[A-Za-z]\w{2,19}", text))
    return [word for word in dict.fromkeys(words) if word not in ("content", "role")][:6]


def shown(template: str) -> str:
    return template.replace(_LONG_WORK, "… ").replace(WORK_SLOT, WORK)


def _marked(texts: Sequence[str]) -> Iterator[str]:
    """The answer after a marker such as `FINAL:`, or between two."""
    short = (text for text in texts if len(text) <= 40 and not regex_samples.templates(text))
    markers = [text for text in short if re.search(r"[^\w\s.,'-]|\bis ?$", text)][:7]
    yield from (each for m in markers for each in (f"{m.rstrip()} {BARE}", m + BARE))
    yield from _in_turn([f"{marker} {BARE}" for marker in markers if marker.endswith(":")], "\n")
    yield from (opening + BARE + closing for opening, closing in permutations(markers, 2))


def _tagged(names: Sequence[str]) -> Iterator[str]:
    tags = list(dict.fromkeys(names))[:4]
    for gap, pad in (("", ""), ("\n", ""), ("\n", "\n")):
        yield from _in_turn([f"<{tag}>{pad}{BARE}{pad}</{tag}>" for tag in tags], gap)


def _in_turn(parts: Sequence[str], gap: str) -> Iterator[str]:
    """Each part holds the answer: alone, in its place among the others, and after them."""
    yield from parts
    for holder in parts:
        filled = [part if part == holder else part.replace(BARE, WORK_SLOT) for part in parts]
        yield from (gap.join(filled), gap.join(sorted(filled, key=holder.__eq__)))


def _json_fields(words: Sequence[str]) -> Iterator[str]:
    among = [dict.fromkeys(words, value) for value in (WORK_SLOT, [WORK_SLOT], 1)]
    for others, word in product([{}, *among], words):
        text = json.dumps(others | {word: BARE})
        yield from (text, text.replace(f'"{BARE}"', BARE))
