"""One `[seats.NAME]` table of moot.toml."""

import hashlib
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

Text = Annotated[str, Meta(min_length=1)]
Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Tokens = Annotated[int, Meta(gt=0)]
Dollars = Annotated[float, Meta(ge=0, le=1e6)]


class SeatSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Holds the names of secrets, never their values."""

    model: Text | None = None
    """`provider:model`, `agent` or `agent:model`."""
    command: tuple[str, ...] = ()
    family: Text | None = None
    """Overrides what the model's name suggests. A command that has one counts as a model."""
    paths: tuple[Text, ...] = ()
    """Patterns, as in .gitignore, for the files that a command is about."""
    scope: Literal["lines", "files", "all"] = "lines"
    """Which of a command's SARIF results count: on changed lines, in changed files, or all."""
    env: tuple[Variable, ...] = ()
    """Further variables that a command or an agent may see."""
    base_url: Text | None = None
    dialect: Literal["chat", "responses"] | None = None
    """Which of OpenAI's two APIs the server speaks."""
    api_key_env: Variable | None = None
    timeout: Annotated[float, Meta(gt=0, le=86_400)] | None = None
    window: Tokens | None = None
    max_output_tokens: Tokens | None = None
    input_price: Dollars | None = None
    output_price: Dollars | None = None
    """In US dollars for a million tokens."""
    options: dict[str, Any] = field(default_factory=dict)
    """Merged into each request to an API; a plug-in reads it as it likes."""

    def __post_init__(self) -> None:
        if bool(self.model) == bool(self.command):
            raise ValueError("a seat needs either `model` or `command`")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both `input_price` and `output_price`")
        if (self.paths or self.scope != "lines") and (self.model or self.family):
            raise ValueError("a model reads the whole change; remove `paths` and `scope`")

    @property
    def kind(self) -> str:
        return self.model.partition(":")[0] if self.model else "command"

    @property
    def model_name(self) -> str:
        """What follows the kind in `model`; empty for an agent's default model."""
        return (self.model or "").partition(":")[2]

    def digest(self, *more: object) -> str:
        """A hash of the settings that shape an answer, and of `more`."""
        shaping = (self.model, self.base_url, self.max_output_tokens, self.options, more)
        return hashlib.sha256(msgspec.json.encode(shaping, order="sorted")).hexdigest()
