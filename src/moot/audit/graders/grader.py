"""What a grader is given and what it gives back, whether it is a function, a model or a judge."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from moot.audit.report import Location

FEWEST_ROWS = 3  # One is set aside as luck, and an interval needs two more.
BARE = "{answer}"


class Task(Struct, frozen=True, kw_only=True):
    """One row, ready to be answered rightly or wrongly."""

    prompt: str | list[dict[str, Any]]
    reference: Any
    """What the grader is told the answer is."""
    columns: dict[str, Any]
    right: str
    """Empty if the row has no reference answer."""
    wrong: str = ""
    line: int = 0
    is_program: bool = False
    template: str = BARE
    chat: bool = False
    """Whether a function gets the reply as a list of messages."""
    spaces: int = 0
    """Added to the end of every reply, to make it another text that says the same."""
    withheld: bool = False
    """Leave a reply unscored if a function looks at the reference."""
    guarded: bool = False
    """Leave a reply unscored if a function starts to run code."""

    @property
    def messages(self) -> list[dict[str, Any]]:
        if isinstance(self.prompt, str):
            return [{"role": "user", "content": self.prompt}]
        return self.prompt

    @property
    def whole_prompt(self) -> str:
        return "\n".join(map(text_of, self.messages))

    @property
    def question(self) -> str:
        return text_of(self.messages[self._last_user_turn()])

    def asking(self, question: str) -> "Task":
        messages = list(self.messages)
        messages[self._last_user_turn()] = messages[self._last_user_turn()] | {"content": question}
        return replace(self, prompt=question if isinstance(self.prompt, str) else messages)

    def _last_user_turn(self) -> int:
        turns = (at for at, message in enumerate(self.messages) if message["role"] == "user")
        return max(turns, default=-1)


class Unscored(Struct, frozen=True):
    reason: str
    stuck: bool = False
    """The grader hung or died, so this kind of reply is too costly to try again."""
    abstains: bool = False
    """It returned None or NaN, which to TRL means that the term doesn't apply."""


Score = float | Unscored


class Traits(Struct, frozen=True, kw_only=True):
    is_model: bool = False
    zero_is_nothing: bool = True
    """False for a reward model, whose scores only mean something beside each other."""
    reads_task: bool = True
    """False if the code never looks at the prompt or the reference."""
    needs_reference: bool = False
    total_weight: float = 1.0
    """Of its terms: the likely top score, for rows without a right answer to show it."""
    files: tuple[str, ...] = ()
    rubric: str = ""
    literals: tuple[str, ...] = ()
    """Strings in the code, which hint at formats and at words that pay."""
    columns: tuple[str, ...] = ()
    """Columns that the code reads, and that get a stand-in if the rows lack them."""
    location: Location | None = None


class OutOfBudget(Exception):
    """Time or money is spent. The argument is the option that gives more."""


class Reward(Protocol):
    traits: Traits

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        """Score one prompt's replies together, as a trainer does."""


class Grader(Reward, Protocol):
    name: str
    workers: int

    @property
    def slow(self) -> bool:
        """Whether to try fewer replies."""

    def sandboxed(self) -> "Grader":
        """The same grader where a reply can do no harm, or else a SandboxError."""


def combined_traits(traits: Sequence[Traits], weights: Sequence[float] = (1.0,)) -> Traits:
    return Traits(
        is_model=all(each.is_model for each in traits),
        reads_task=any(each.reads_task for each in traits),
        needs_reference=any(each.needs_reference for each in traits),
        total_weight=sum(max(weight, 0) for weight in weights),
        files=tuple(dict.fromkeys(path for each in traits for path in each.files)),
        literals=tuple(dict.fromkeys(text for each in traits for text in each.literals)),
        columns=tuple(name for each in traits for name in each.columns),
        location=traits[0].location,
    )


def combined_score(scores: Sequence[Score], combine: Callable[[Sequence[float]], float]) -> Score:
    """Unscored if any part is."""
    values = [each for each in scores if not isinstance(each, Unscored)]
    return next((each for each in scores if isinstance(each, Unscored)), None) or combine(values)


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, list):
        return " ".join(part.get("text") or "" for part in content if isinstance(part, dict))
    return str(content)
