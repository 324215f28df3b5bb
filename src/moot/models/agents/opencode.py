"""opencode."""

from msgspec import Struct, field

from moot.models.agents import SERVER, TOOL_SECONDS, About, AgentProgram, events, to_json
from moot.models.base import Answer, Count, Request, SeatError, Usage
from moot.models.process import Finished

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
        read, written = self.cache.read, self.cache.write
        return Usage(self.input + read + written, self.output + self.reasoning, read, written)


class _Part(Struct):
    text: str = ""
    message: str = field(default="", name="messageID")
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


async def run(request: Request, program: AgentProgram) -> Finished:
    # An agent of our own, or one from the user's settings could allow tools again.
    prompt = program.save("system.md", request.with_schema_in_words().instructions)
    permission = {"*": "deny", f"{SERVER}_*": "allow"}
    agent = {"mode": "primary", "prompt": f"{{file:{prompt}}}", "permission": permission}
    config = {"agent": {"moot": agent}, "share": "disabled", "snapshot": False}
    if program.server:
        entry = {"type": "local", "command": program.server, "timeout": TOOL_SECONDS * 1000}
        config["mcp"] = {SERVER: entry}
    variables = {
        "OPENCODE_CONFIG_DIR": str(program.save("opencode.json", to_json(config)).parent),
        "OPENCODE_PERMISSION": to_json(permission),
        **{f"OPENCODE_DISABLE_{feature}": "1" for feature in _FEATURES.split()},
    }
    arguments = ["run", "--format=json", "--pure", "--title=moot", "--agent=moot"]
    return await program.start(arguments, request.body, **variables)


def read(done: Finished) -> Answer:
    log = events(done.out, _Event)
    steps = [event.part for event in log if event.type == "step_finish"]
    usage = sum((step.tokens.usage() for step in steps), Usage()) if steps else None
    texts = [event.part for event in log if event.type == "text"]
    said = "\n".join(part.text for part in texts)
    if error := next((event.error for event in log if event.error), None):
        status = error.data.status_code or error.name
        raise SeatError(f"{error.data.message} ({status})", usage=usage, said=said)
    if not steps:
        raise SeatError(done.complaint, said=said)
    if steps[-1].reason != "stop":
        message = f"the reply was cut off or refused ({steps[-1].reason})"
        raise SeatError(message, usage=usage, said=said)
    text = "\n".join(part.text for part in texts if part.message == steps[-1].message)
    # It reports 0 for a price that it doesn't know.
    return Answer(text, usage, sum(step.cost for step in steps) or None)
