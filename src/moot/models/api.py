"""A seat behind a model API."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any, cast
from urllib.parse import urlsplit

from msgspec.structs import replace

from moot.errors import UsageError
from moot.findings import Seat
from moot.models import endpoint
from moot.models.base import Answer, HttpError, Request, SeatError, Seating, excerpt, hide
from moot.models.dialects import CUT_OFF, Dialect, Reply
from moot.models.providers import PROVIDERS, on_this_machine
from moot.synthesis.families import family_of

# Reasoning counts towards the limit. Anthropic wants streaming above about 21,000.
HOSTED_OUTPUT_TOKENS = 16_000
LOCAL_OUTPUT_TOKENS = 4_096
_NO_SCHEMAS = r"response.?format|json.?schema|output_config|output format|structured out|JSON mode"
_TOO_LONG = r"context.(length|size|window)|too long|too large|exceeds the maximum number of tokens"
_TOO_MUCH_OUTPUT = r"\W*(invalid )?max_(completion_)?tokens\b"


class ApiSeat:
    def __init__(self, seating: Seating) -> None:
        settings = seating.settings
        provider = PROVIDERS[settings.kind]
        model = settings.model_name
        if not model.strip():
            example = f"{settings.kind}:{next(iter(provider.suggested), 'MODEL')}"
            raise UsageError(f"{seating.name} names no model; write it like {example}")
        self._url = endpoint.base_url(settings.kind, settings.base_url, seating.environ)
        variable = endpoint.key_variable(seating, self._url)
        self._key = seating.key(variable)
        self._dialect = cast(Dialect, import_module(f"moot.models.dialects.{provider.dialect}"))
        self._enforce = settings.kind != "deepseek"  # which has a JSON mode, but takes no schema

        self.seat = Seat(seating.name, settings.family or family_of(model))
        self.destination = urlsplit(self._url).netloc
        if settings.kind == "ollama" and model.endswith((":cloud", "-cloud")):
            self.destination = f"ollama.com, through {self.destination}"
        elif not provider.hosted and on_this_machine(self._url):
            self.destination = f"this machine ({self.destination})"
            if settings.input_price is None:
                settings = replace(settings, input_price=0.0, output_price=0.0)
        limit = HOSTED_OUTPUT_TOKENS if provider.hosted else LOCAL_OUTPUT_TOKENS
        limit = min(limit, settings.window // 4 or 1) if settings.window else limit
        self.settings = replace(
            settings,
            base_url=self._url,
            api_key_env=variable,
            max_output_tokens=settings.max_output_tokens or limit,
        )
        self.fingerprint = self.settings.digest()

    async def ask(self, request: Request) -> Answer:
        # Late, so that a dry run or a cached review never loads an HTTP client.
        from moot.models import transport, truncation

        enforce = self._enforce
        request = request if enforce else request.with_schema_in_words()
        call = self._dialect.write(request, self.settings, enforce)
        headers = self._dialect.headers(self._key, self.settings.api_key_env)
        try:
            data = await transport.exchange(
                endpoint.with_path(self._url, call.path),
                headers,
                _merged(call.body, self.settings.options),
            )
        except HttpError as error:
            raise self._explain(error, enforce) from None
        try:
            reply = self._dialect.read(data)
        except (ValueError, RecursionError):
            said = self._quote(data.decode(errors="replace"))
            raise SeatError(f"not a model's reply: {said or 'nothing'}") from None
        if reply.from_ollama or self.settings.kind in ("ollama", "lmstudio"):
            window = None
            if reply.from_ollama:
                window = await truncation.ollama_window(self.settings, headers)
            truncation.require_whole_prompt(request, reply.usage, window)
        self._require_whole(reply)
        return Answer(reply.text, reply.usage)

    def _require_whole(self, reply: Reply) -> None:
        if reply.stopped == CUT_OFF:
            limit = self.settings.max_output_tokens
            problem = f"the reply was cut off; raise the seat's max_output_tokens (now {limit:,})"
        elif reply.stopped:
            problem = f"the model refused or stopped early ({self._quote(reply.stopped)})"
        elif not reply.text.strip():
            problem = "the reply was empty"
        else:
            return
        passing = reply.stopped in ("error", "insufficient_system_resource")
        raise SeatError(problem, retry=passing, usage=reply.usage)

    def _explain(self, error: HttpError, enforced: bool) -> SeatError:
        # A 401's text often quotes part of the key.
        said = "the key was refused" if error.status == 401 else self._quote(str(error))
        message = f"HTTP {error.status}: {said.rstrip('.')}"
        if (
            enforced
            and error.status in (400, 422)
            and re.search(_NO_SCHEMAS, str(error), re.IGNORECASE)
        ):
            self._enforce = False
            return SeatError(message, retry=True, retry_after=0, usage=error.usage)
        if cure := self._cure(error):
            message += f"; {cure}"
        return SeatError(
            message, retry=error.retry, retry_after=error.retry_after, usage=error.usage
        )

    def _cure(self, error: HttpError) -> str | None:
        if error.status in (401, 403) or "API key" in str(error):
            variable = self.settings.api_key_env
            return f"check {variable}" if variable else "name the key's variable in api_key_env"
        if error.status == 404 and self.settings.kind == "ollama":
            return f"run: ollama pull {self.settings.model_name}"
        if error.status == 404 or error.status < 400:
            return "check the model's name and the base URL"
        if re.match(_TOO_MUCH_OUTPUT, str(error), re.IGNORECASE):
            return "lower the seat's max_output_tokens"
        if error.status == 413 or re.search(_TOO_LONG, str(error), re.IGNORECASE):
            return "set the seat's window, so that moot splits the change to fit"
        if error.status == 402 or (error.status == 429 and not error.retry):
            return "check the account's credit and quota"
        return None

    def _quote(self, text: str) -> str:
        return excerpt(hide(text, [self._key]))


def _merged(body: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, so that an option beside the schema doesn't replace it."""
    merged = dict(body)
    for key, value in options.items():
        both = isinstance(value, dict) and isinstance(body.get(key), dict)
        merged[key] = _merged(body[key], value) if both else value
    return merged
