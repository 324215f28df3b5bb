"""opencode."""

from pathlib import Path

from msgspec import Struct, field

from moot.models.agents import About, Launch, events, model_option, save, to_json
from moot.models.base import Answer, Count, Request, SeatError, Usage
from moot.models.process import Finished
from moot.models.settings import SeatSettings

ABOUT = About(
    program="opencode",
    title="opencode",
    package="opencode-ai",
    login="run `opencode auth login`, and check the model with `opencode models`",
    family=None,
    window=None,
    variables=("OPENCODE_API_KEY", "OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT"),
)
_FEATURES = "PROJECT_CONFIG CLAUDE_CODE EXTERNAL_SKILLS MODELS_FETCH AUTOUPDATE AUTOCOMPACT SHARE"


class _Cache(Struct):
    read: Count = 0
    write: Count = 0


class _Tokens(Struct):
    """`input` leaves out the cache, and `output` the reasoning."""

    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache: _Cache = field(default_factory=_Cache)

    def usage(self) -> Usage:
        return Usage(
            input_tokens=self.input + self.cache.read + self.cache.write,
            cached_tokens=self.cache.read,
            output_tokens=self.output + self.reasoning,
        )


class _Part(Struct):
    text: str = ""
    reason: str = ""
    tokens: _Tokens = field(default_factory=_Tokens)
    cost: float = 0.0


class _Details(Struct, rename="camel"):
    message: str = ""
    status_code: int | None = None


class _Error(Struct):
    name: str = ""
    data: _Details = field(default_factory=_Details)


class _Event(Struct):
    type: str
    part: _Part = field(default_factory=_Part)
    error: _Error | None = None


def launch(request: Request, settings: SeatSettings, scratch: Path) -> Launch:
    # An agent of our own, or one from the user's settings could allow tools again.
    prompt = save(scratch / "system.md", request.with_schema_in_words().instructions)
    agent = {"mode": "primary", "prompt": f"{{file:{prompt}}}", "permission": {"*": "deny"}}
    config = {"agent": {"moot": agent}, "share": "disabled", "snapshot": False}
    save(scratch / "opencode.json", to_json(config))
    variables = {
        "OPENCODE_CONFIG_DIR": str(scratch),
        "OPENCODE_PERMISSION": to_json({"*": "deny"}),
        **{f"OPENCODE_DISABLE_{feature}": "1" for feature in _FEATURES.split()},
    }
    arguments = ["run", "--format=json", "--pure", "--title=moot", "--agent=moot"]
    return Launch([*arguments, *model_option(settings)], variables)


def read(done: Finished) -> Answer:
    log = events(done.out, _Event)
    steps = [event.part for event in log if event.type == "step_finish"]
    usage = sum((step.tokens.usage() for step in steps), Usage()) if steps else None
    if error := next((event.error for event in log if event.error), None):
        status = error.data.status_code or error.name
        raise SeatError(f"{error.data.message} ({status})", usage=usage)
    if not steps:
        raise SeatError(done.last_words)
    if steps[-1].reason != "stop":
        raise SeatError(f"the reply was cut off or refused ({steps[-1].reason})", usage=usage)
    text = "\n".join(event.part.text for event in log if event.type == "text")
    # It reports 0 for a price that it doesn't know.
    return Answer(text, usage, sum(step.cost for step in steps) or None)
