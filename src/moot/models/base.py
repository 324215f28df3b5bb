"""What moot asks of a model, and what it gets back."""

from collections.abc import Iterable, Mapping, Sequence
from operator import add
from pathlib import Path
from typing import Annotated, Any, Protocol

from msgspec import Meta, Struct, json, structs

from moot.change.model import Change
from moot.errors import UsageError
from moot.findings import Seat
from moot.models.settings import SeatSettings
from moot.text import one_line

MAX_REPLY_BYTES = 16 * 2**20
"""Far more than any model writes, so only a runaway server or program reaches it."""
ANSWER_NOW = "No more look-ups are possible. Give your final answer now, in the reply format."
BYTES_PER_TOKEN = 3
"""Code usually has between three and four, so this errs on the side of more tokens."""
Count = Annotated[int, Meta(ge=0, le=10**12)]
"""A number of tokens, as a seat reports it."""


class Tool(Struct, frozen=True):
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema. Not all of its properties are required."""


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: str | Mapping[str, Any]


class ToolResult(Struct, frozen=True):
    text: str
    failed: bool = False


class Toolbox(Protocol):
    """The tools of one conversation."""

    @property
    def tools(self) -> Sequence[Tool]: ...

    async def call(self, name: str, arguments: str | Mapping[str, Any]) -> ToolResult:
        """`arguments` may be JSON text. A bad call is a failed result, never an exception."""


class Request(Struct, frozen=True, kw_only=True):
    """One question: a brief, a cross-check, or a judge's rubric."""

    instructions: str
    """Ours, for the system prompt."""
    body: str
    """Holds the untrusted text."""
    schema: Mapping[str, Any]
    """The JSON Schema of the reply, in the strict subset that every provider accepts."""
    change: Change | None = None
    """For a seat that runs on files."""
    toolbox: Toolbox | None = None
    """A model that can't use tools ignores it."""
    turns: tuple["Turn", ...] = ()
    """The conversation so far."""
    last: bool = False
    """Whether the model must now answer, and call no more tools."""

    def with_schema_in_words(self) -> "Request":
        """For a seat that can't be held to a schema."""
        demand = "Reply with one JSON object and nothing else. It must fit this JSON Schema:"
        schema = json.encode(self.schema).decode()
        return structs.replace(self, instructions=f"{self.instructions}\n\n{demand}\n{schema}")


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    """Cached ones included."""
    output_tokens: int = 0
    """Reasoning included."""
    cached_tokens: int = 0
    """Read from the prompt cache."""
    cache_write_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, structs.astuple(self), structs.astuple(other)))


class Answer(Struct, frozen=True):
    """A whole reply: one that was cut off or refused is a SeatError."""

    text: str
    usage: Usage | None = None
    """None if the seat didn't say."""
    cost: float | None = None
    """In US dollars, if the seat itself reports it."""
    calls: tuple[ToolCall, ...] = ()
    """With none, the text is the final answer."""
    echo: tuple[Mapping[str, Any], ...] = ()
    """The reply in the API's own form, reasoning and signatures included, to hand back whole."""
    had_tools: bool = False
    hurried: bool = False
    """For a seat that runs its own loop: whether a bound ended its look-ups."""


class Turn(Struct, frozen=True):
    answer: Answer
    results: tuple[ToolResult, ...]
    """One for each of the answer's calls."""

    @property
    def pairs(self) -> Iterable[tuple[ToolCall, ToolResult]]:
        return zip(self.answer.calls, self.results, strict=True)


class SeatError(Exception):
    """A seat gave no usable reply. The message is one line, with the cure if there is one."""

    def __init__(
        self,
        message: str,
        *,
        retry: bool = False,
        retry_after: float | None = None,
        usage: Usage | None = None,
        said: str = "",
    ) -> None:
        super().__init__(message)
        self.retry = retry
        self.retry_after = retry_after
        self.usage = usage
        """What the attempt is billed for: `Usage()` if surely nothing, None if unknown."""
        self.said = said
        """What the model wrote before it was cut off or stopped. It may name a defect."""


class HttpError(SeatError):
    """An API's error status, with its own words in full as the message."""

    status: int


class TooLong(SeatError):
    """The server refused a prompt for its size."""


def tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN + 1


def hide(text: str, secrets: Iterable[str]) -> str:
    """The text without the secrets. One under 8 characters is a dummy key, such as "ollama"."""
    for secret in secrets:
        if len(secret) >= 8:
            text = text.replace(secret, "***")
    return text


def excerpt(text: str, limit: int = 240) -> str:
    """The start of someone else's words, fit for an error message."""
    line = one_line(text)
    return line if len(line) <= limit else line[:limit].rpartition(" ")[0] + " …"


class Seating(Struct, frozen=True):
    """What a kind of seat is given, to make a Model or raise UsageError."""

    name: str
    settings: SeatSettings
    environ: Mapping[str, str]
    need_key: bool = True
    """False for a seat that will be described and never asked."""
    folder: Path = Path()
    """Somewhere in the reviewed repository."""

    def key(self, variable: str | None) -> str:
        """The key in this variable; empty if none is named or needed."""
        if not variable or not self.need_key:
            return ""
        key = self.environ.get(variable, "").strip()
        if not key:
            raise UsageError(f"{self.name} needs a key, and {variable} is not set; export it")
        if not key.isascii() or not key.isprintable():
            raise UsageError(f"{variable} holds characters that no key has; copy the key again")
        return key


class Model(Protocol):
    @property
    def seat(self) -> Seat: ...

    @property
    def settings(self) -> SeatSettings:
        """As in effect, with the defaults filled in."""

    @property
    def destination(self) -> str:
        """Where code goes, for people."""

    @property
    def fingerprint(self) -> str | None:
        """Equal for two seats whose replies may stand in for each other. None: never cache."""

    async def ask(self, request: Request) -> Answer:
        """Make one attempt, or raise SeatError. When cancelled, stop at once."""
