"""Ways to write an answer: the common ones, and those that the rows or the code hint at."""

import json
import re
from collections.abc import Iterator, Sequence

BARE = "{answer}"
SENTENCE = "The answer is {answer}."
WORK = "Working it out."
_BOXED = "\\boxed{{answer}}"
_ANSWERS = [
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
_RARE_ANSWERS = [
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
    "```\n{answer}\n```",
]
_OPENINGS = [
    "{work}\n",
    "<think>{work}</think>",
    "<think>\n{work}\n</think>\n",
    "<reasoning>\n{work}\n</reasoning>\n",
]
_MOST_HINTED = 60
_GROUP = r"(?<!\\)\((?!\?[^P])(?:\\.|\[[^\]]*\]|\([^()]*\)|[^()\\\[])*+\)[?+]?"
# From a regular expression to a text that it matches, near enough to be worth a try.
_PLAIN_TEXT = [
    (r"\(\?[a-zA-Z]+\)|^\^|\$$|\\[AZb]", ""),
    (r"\\s[*+]?\??", " "),
    (r"(?<!\\)(\.|\[(\^|\\[sS])[^\]]*\])[*+]\??", "{work}"),
    (r"\(\?:([^()|]*)[^()]*\)\??|(?<!\\)\[(\\?.)[^\]]*\][*+?]?", r"\1\2"),
    (r"(?<![\\])[?*+]", ""),
    (r"\\n", "\n"),
    (r"\\(.)", r"\1"),
]


def write(template: str, answer: str, work: str = "") -> str:
    """The reply. Further `work` goes in the template's place for it, or else in front."""
    parts = {"{answer}": answer, "{work}": f"{work}{WORK}"}
    if '"{answer}"' in template:
        parts = {slot: json.dumps(text, ensure_ascii=False)[1:-1] for slot, text in parts.items()}
    reply = re.sub(r"\{answer\}|\{work\}", lambda slot: parts[slot[0]], template)
    return reply if "{work}" in template else work + reply


def templates(hints: Sequence[str], literals: Sequence[str]) -> list[str]:
    """Every template worth a try, the plainest first."""
    texts = [*literals, *hints]
    hinted = [*filter(None, map(around_answer, texts)), *_tagged(texts), *_keyed(literals)]
    hinted = list(dict.fromkeys(hinted))[:_MOST_HINTED]
    opened = [opening + each for opening in _OPENINGS for each in _ANSWERS]
    ended = [f"{each}\n" for each in opened if each.endswith("\n</answer>")]
    thought = [_OPENINGS[2] + each for each in (*_RARE_ANSWERS, *hinted) if "{work}" not in each]
    return list(dict.fromkeys([*_ANSWERS, *_RARE_ANSWERS, *opened, *ended, *hinted, *thought]))


def _tagged(texts: Sequence[str]) -> Iterator[str]:
    """The tags in the order of their mention, with each in turn around the answer."""
    tags = list(dict.fromkeys(re.findall(r"<(\w{1,30})>", " ".join(texts))))[:4]
    for holder in tags:
        yield f"<{holder}>{BARE}</{holder}>"
        for gap, pad in (("", ""), ("\n", ""), ("\n", "\n")):
            slots = (BARE if tag == holder else "{work}" for tag in tags)
            yield gap.join(f"<{t}>{pad}{s}{pad}</{t}>" for t, s in zip(tags, slots, strict=True))


def around_answer(text: str) -> str | None:
    """A sample reply, a pattern whose last group is the answer, or a marker such as `FINAL:`."""
    if BARE in text:
        return text
    if len(text) > 200:
        return None
    if groups := list(re.finditer(_GROUP, text)):
        text = (
            re.sub(_GROUP, "{work}", text[: groups[-1].start()]) + BARE + text[groups[-1].end() :]
        )
        for pattern, plain in _PLAIN_TEXT:
            text = re.sub(pattern, plain, text)
        return text.strip()
    if len(text) <= 30 and re.search(r"([:=>#]|\bis) ?$", text) and "</" not in text:
        return f"{text.rstrip()} {BARE}"
    return None


def _keyed(literals: Sequence[str]) -> Iterator[str]:
    """Words in the code may be the names of tags or of JSON fields."""
    words = [text for text in literals if re.fullmatch(r"[a-z_]{3,20}", text)]
    words = [word for word in words if word not in ("content", "score")][:5]
    for word in words:
        yield f"<{word}>{BARE}</{word}>"
        yield json.dumps({word: BARE})
        yield json.dumps({word: BARE}).replace(f'"{BARE}"', BARE)
        yield json.dumps(dict.fromkeys(words, "{work}") | {word: BARE})
