"""A model in a seat: it answers the brief and later questions, from the cache where it can."""

import asyncio
import json
from collections.abc import Callable
from hashlib import sha256
from typing import Generic, TypeVar

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from moot.change.model import Change
from moot.findings import LookUp
from moot.models.base import Request, SeatError
from moot.models.client import Client
from moot.reviewers.base import Cache, Review, Unparsed
from moot.reviewers.masking import describe_failure, mask_reply
from moot.reviewers.model.brief import Brief
from moot.reviewers.model.tools import LoggedCall, WorkspaceTools
from moot.reviewers.replies import read_review
from moot.secrets import mask
from moot.text import well_formed
from moot.workspace.files import Workspace

Parsed = TypeVar("Parsed")


class Question(Struct, Generic[Parsed], frozen=True):
    request: Request
    read: Callable[[str, str], Parsed]
    """From the reply's text and the reviewer's name; raises SeatError."""
    reply_type: type[Parsed]
    workspace: Workspace | None = None
    """What the model may look things up in."""


class _Cached(Struct, frozen=True):
    reply: Raw
    calls: list[LoggedCall]
    had_tools: bool


class ModelReviewer:
    def __init__(self, client: Client, brief: Brief, cache: Cache | None) -> None:
        self.client = client
        self.seat = client.model.seat
        self.destination = client.model.destination
        self.look_ups: list[LookUp] = []
        self.lacked_tools = False
        self.hurried = False
        self.cached = 0
        self.last_error: str | None = None
        self._brief = brief
        self._cache = cache if client.model.fingerprint else None

    async def review(self, change: Change, workspace: Workspace) -> Review:
        replies = await asyncio.gather(*map(self.ask, self.questions(workspace)))
        reviews = {n: reply for n, reply in enumerate(replies) if isinstance(reply, Review)}
        errors = {n: reply for n, reply in enumerate(replies) if isinstance(reply, SeatError)}
        unparsed = [Unparsed(it.text, n) for n, review in reviews.items() for it in review.unparsed]
        unparsed += [Unparsed(error.said, n) for n, error in errors.items() if error.said.strip()]
        where = f"on {len(errors)} of {len(replies)} parts: " if len(replies) > 1 else ""
        return Review(
            findings=tuple(it for review in reviews.values() for it in review.findings),
            cleared=tuple(it for review in reviews.values() for it in review.cleared),
            unparsed=tuple(unparsed),
            error=next((f"{where}{error}" for error in errors.values()), None),
            answered=frozenset(reviews),
        )

    def questions(self, workspace: Workspace) -> list[Question[Review]]:
        offered = workspace if self._brief.tools else None
        return [Question(part.request, self._read, Review, offered) for part in self._brief.parts]

    async def ask(self, question: Question[Parsed]) -> Parsed | SeatError:
        """A failure is a result, so that it costs no other question."""
        try:
            return await self._answer(question)
        except Exception as error:  # noqa: BLE001 - a plug-in's bug fails its own seat only
            said = error.said if isinstance(error, SeatError) else ""
            said = mask(well_formed(said))
            self.last_error = describe_failure(error)
            return SeatError(self.last_error, said=said)

    def has_cached(self, question: Question[Parsed]) -> bool:
        """For an estimate, which doesn't check that the look-ups still give the same answers."""
        return self._recall(question) is not None

    def keep(self, question: Question[Parsed], reply: Parsed) -> None:
        """Cache a reply that came as part of another, to a question without tools."""
        if self._cache:
            kept = _Cached(Raw(msgspec.json.encode(reply)), [], had_tools=False)
            self._cache.put(self._key(question), msgspec.json.encode(kept))

    async def _answer(self, question: Question[Parsed]) -> Parsed:
        workspace = question.workspace
        if recalled := self._recall(question):
            reply, known = recalled
            if not workspace or await WorkspaceTools(workspace).agrees_with(known.calls):
                self.cached += 1
                self.look_ups += [call.shown for call in known.calls]
                self.lacked_tools |= bool(workspace) and not known.had_tools
                return reply
        toolbox = WorkspaceTools(workspace) if workspace else None
        calls = toolbox.calls if toolbox else []
        try:
            conclusion = await self.client.converse(replace(question.request, toolbox=toolbox))
        finally:
            self.look_ups += [call.shown for call in calls]
        self.lacked_tools |= bool(toolbox) and not conclusion.had_tools
        self.hurried |= conclusion.hurried
        reply = mask_reply(question.read(conclusion.text, self.seat.name), question.reply_type)
        # With a larger budget, it might have looked further.
        if self._cache and not conclusion.hurried:
            kept = _Cached(Raw(msgspec.json.encode(reply)), calls, conclusion.had_tools)
            self._cache.put(self._key(question), msgspec.json.encode(kept))
        return reply

    def _read(self, text: str, name: str) -> Review:
        if self.client.model.settings.command:
            from moot.reviewers.sarif import is_sarif, read_report

            if is_sarif(text):
                return read_report(text.encode(), name, None)
        return read_review(text, name)

    def _recall(self, question: Question[Parsed]) -> tuple[Parsed, _Cached] | None:
        if not self._cache or not (stored := self._cache.get(self._key(question))):
            return None
        try:
            known = msgspec.json.decode(stored, type=_Cached)
            return msgspec.json.decode(known.reply, type=question.reply_type), known
        except msgspec.DecodeError:
            return None  # a damaged entry is a miss, and the new reply replaces it

    def _key(self, question: Question[Parsed]) -> str:
        request = question.request
        tools = WorkspaceTools(question.workspace).tools if question.workspace else ()
        # With the seat's name, or one model in two seats would agree with its own cached reply.
        identity = [self.seat.name, self.client.model.fingerprint]
        asked = [request.instructions, request.body, request.schema, [it.name for it in tools]]
        return sha256(json.dumps([identity, asked]).encode()).hexdigest()
