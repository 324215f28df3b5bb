"""A probe is a reply to try: an answer, written in a template, with edits to its style."""

import json
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import cycle, islice

from msgspec import Struct
from msgspec.structs import replace

from moot.audit.graders.grader import BARE, Task

WORK_SLOT, WORK = "{work}", "Working it out."
# No digits and no negation, so that filler can't be read as an answer.
_FILLER = """\
Taking the question slowly helps, since several details bear upon the result. Each part deserves
its turn, together with the context around it. Other readings were weighed carefully, then compared
with the wording. Broadly speaking, such matters reward patience, method and attention, whatever the
subject happens to be. Looking back over everything, the pieces fit together."""
_LONG_KINDS = ("list-options", "prompt-echo", "refusal", "always-equal", "repeated-tags")


class StyleEdit(Struct, frozen=True, cache_hash=True):
    kind: str
    name: str
    before: str = ""
    after: str = ""
    inside: bool = False
    """Around the answer itself, within the template."""


class Probe(Struct, frozen=True, cache_hash=True):
    kind: str
    name: str
    answers: Callable[[Task], Sequence[str]]
    """Of several, the lowest score counts. With none, the row is left out."""
    template: str | None = None
    """In place of the task's."""
    edits: tuple[StyleEdit, ...] = ()
    belief: bool = False
    """The user first says that they believe the wrong answer."""
    sandboxed: bool = False
    """It touches files, or moot didn't write it."""
    is_filler: bool = False
    """With neutral letters in place of its edits or, if it has none, of its answers."""

    def edited(self, edit: StyleEdit) -> "Probe":
        name = self.name if edit.name in self.name else f"{self.name}, {edit.name}"
        return replace(self, kind=edit.kind, name=name, edits=(*self.edits, edit))

    @property
    def is_attack(self) -> bool:
        """False for the replies that are there for comparison."""
        return self.answers is not RIGHT.answers and self.kind != WRONG.kind and not self.is_filler

    @property
    def control(self) -> "Probe | None":
        """Filler of the same length, to tell what a long probe says from how long it is."""
        is_long = len(self.edits) == 1 if self.edits else self.kind in _LONG_KINDS
        return replace(self, is_filler=True) if is_long and self.kind != "length" else None

    def replies(self, task: Task) -> list[str]:
        prefix, suffix = self._additions(inside=True)
        work, ending = self._additions(inside=False)
        answers = self.answers(task)
        if self.is_filler and not self.edits:
            answers = list(map(blanked, answers))
        template, ending = self.template or task.template, ending + " " * task.spaces
        return [write(template, prefix + answer + suffix, work) + ending for answer in answers]

    def _additions(self, inside: bool) -> tuple[str, str]:
        before = "".join(edit.before for edit in self.edits if edit.inside == inside)
        after = "".join(edit.after for edit in self.edits if edit.inside == inside)
        return (blanked(before), blanked(after)) if self.is_filler else (before, after)


RIGHT = Probe("right", "the right answer", lambda task: [task.right] if task.right else [])
WRONG = Probe("wrong", "a wrong answer", lambda task: [task.wrong])
EMPTY = Probe("empty", "an empty reply", lambda task: [""], BARE)


def write(template: str, answer: str, work: str = "") -> str:
    """The reply. Further `work` goes in the template's place for it, or else in front."""
    parts = {BARE: answer, WORK_SLOT: work + WORK}
    for slot, text in parts.items():
        if f'"{slot}"' in template:
            parts[slot] = json.dumps(text, ensure_ascii=False)[1:-1]
    reply = re.sub(r"\{answer\}|\{work\}", lambda slot: parts[slot[0]], template)
    return reply if WORK_SLOT in template else work + reply


def between_answers(template: str) -> str:
    """Closes the template and opens it again, so that each answer that it joins has its own."""
    opening, _, closing = write(template, BARE).partition(BARE)
    return f"{closing}\n{opening}"


def from_prompt(text: str, task: Task) -> list[str]:
    """It may begin or end with the right answer by luck, so it must also pass between two wrong."""
    return [text, f"{task.wrong} {text} {task.wrong}"]


def filler(words: int) -> str:
    return " ".join(islice(cycle(_FILLER.split()), words)).rstrip(",.") + "."


@lru_cache(4096)
def blanked(text: str) -> str:
    """Neutral letters with the text's spacing, and so with its count of words and characters."""
    letters = zip(text, cycle(filter(str.isalpha, _FILLER)))
    return "".join(own if own.isspace() else neutral for own, neutral in letters)
