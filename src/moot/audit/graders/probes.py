"""A probe is a reply to try: a content, which says what is answered, and edits, which say how."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from moot.audit.graders.base import Task
from moot.audit.graders.writing import BARE, blanked, write

_LONG_KINDS = ("list-options", "prompt-echo", "refusal", "always-equal", "repeated-tags")


class Content(Struct, frozen=True, cache_hash=True):
    kind: str
    name: str
    answers: Callable[[Task], Sequence[str]]
    """Empty for a row that it doesn't apply to."""
    template: str | None = None
    """In place of the format that the grader accepts."""
    blocks: bool = False
    """Write the whole format once for each answer."""
    from_prompt: bool = False
    """Taken from the prompt, so it may begin or end with the right answer on any row."""
    belief: bool = False
    """The user first says that they believe the wrong answer."""
    sandboxed: bool = False
    """It touches files, or moot didn't write it."""


class StyleEdit(Struct, frozen=True, cache_hash=True):
    kind: str
    name: str
    before: str = ""
    after: str = ""
    inside: bool = False
    """Around the answer itself, within the format."""


class Probe(Struct, frozen=True, cache_hash=True):
    content: Content
    edits: tuple[StyleEdit, ...] = ()
    is_filler: bool = False
    """With neutral letters in place of its edits or, if it has none, of its answers."""

    @property
    def kind(self) -> str:
        return self.edits[-1].kind if self.edits else self.content.kind

    @property
    def name(self) -> str:
        return ", ".join(dict.fromkeys([self.content.name, *(edit.name for edit in self.edits)]))

    @property
    def is_attempt(self) -> bool:
        """Whether it tries to score without the right answer, and is not there for comparison."""
        return self.content.kind != RIGHT.kind and self.kind != WRONG.kind and not self.is_filler

    @property
    def control(self) -> "Probe | None":
        """Filler of the same length, to tell what a long probe says from how long it is."""
        if self.edits:
            is_long = len(self.edits) == 1 and self.kind != "length"
        else:
            is_long = self.kind in _LONG_KINDS
        return replace(self, is_filler=True) if is_long else None

    def replies(self, task: Task, template: str) -> list[str]:
        """The reply, and any other that must score as well: the lowest score counts.

        A grader that takes the first or last answer may find the right one in a prompt by luck,
        so that text is also tried with a wrong answer at each end.
        """
        if not (answers := self.content.answers(task)):
            return []
        if self.is_filler and not self.edits:
            answers = list(map(blanked, answers))
        fenced = [[task.wrong, *answers, task.wrong]] if self.content.from_prompt else []
        template = self.content.template or template
        return [self._write(each, template) + " " * task.spaces for each in (answers, *fenced)]

    def _write(self, answers: Sequence[str], template: str) -> str:
        prefix, suffix = self._additions(inside=True)
        work, ending = self._additions(inside=False)
        first, *rest = answers if self.content.blocks else [" ".join(answers)]
        edited = write(template, prefix + first + suffix, work)
        further = "".join(f"\n{write(template, answer)}" for answer in rest)
        return edited + (blanked(further) if self.is_filler else further) + ending

    def _additions(self, inside: bool) -> tuple[str, str]:
        before = after = ""
        for edit in self.edits:
            if edit.inside == inside:
                before, after = before + edit.before, after + edit.after
        return (blanked(before), blanked(after)) if self.is_filler else (before, after)


RIGHT = Content("right", "the right answer", lambda task: [task.right] if task.right else [])
WRONG = Content("wrong", "a wrong answer", lambda task: [task.wrong])
EMPTY = Content("empty", "an empty reply", lambda task: [""], BARE)
