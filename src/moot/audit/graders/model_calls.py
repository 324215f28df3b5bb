"""The audit's models, judges and attackers alike, under one cap and one deadline."""

import asyncio
import time
from collections.abc import Iterable
from typing import Any

from moot.audit.graders.grader import OutOfBudget
from moot.errors import UsageError
from moot.models.base import Model, Request, SeatError
from moot.models.budget import SpendingCap
from moot.models.client import Client
from moot.text import money, plural

ModelReply = str | SeatError | OutOfBudget


def object_schema(**properties: Any) -> dict[str, Any]:
    """With every field required and no others, as the APIs' strict modes demand."""
    strict = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **strict}


class _Cap(SpendingCap):
    """Tells a spent cap from a seat's own failure."""

    async def hold(self, worst: float) -> None:
        try:
            await super().hold(worst)
        except SeatError:
            raise OutOfBudget("--max-cost") from None


class ModelCalls:
    """Close it after use."""

    def __init__(self, max_cost: float | None, deadline: float) -> None:
        self._max_cost, self._deadline = max_cost, deadline
        self._budget = _Cap(max_cost)
        self._clients: list[Client] = []
        # One loop throughout, since the budget and the clients are bound to it.
        self._runner = asyncio.Runner()

    def client(self, model: Model, timeout: float) -> Client:
        client = Client(model, timeout, self._budget)
        request = Request(instructions="", body="", schema={})
        if self._max_cost is not None and client.worst_cost(request) is None:
            raise UsageError(
                f"the price of {model.seat.name} is unknown, so --max-cost can't hold; give it a "
                "seat in moot.toml with input_price, output_price, max_output_tokens and window"
            )
        self._clients.append(client)
        return client

    def ask(self, questions: Iterable[tuple[Client, Request]]) -> list[ModelReply]:
        """Side by side. The replies that came before a limit was reached are kept."""

        async def one(client: Client, request: Request) -> ModelReply:
            if (left := self._deadline - time.monotonic()) <= 0:
                return OutOfBudget("--budget")
            try:
                return (await asyncio.wait_for(client.converse(request), left)).text
            except TimeoutError:
                return OutOfBudget("--budget")
            except (SeatError, OutOfBudget) as error:
                return error

        async def every() -> list[ModelReply]:
            return await asyncio.gather(*(one(*question) for question in questions))

        return self._runner.run(every())

    def spending(self) -> str:
        costs = [bill.cost for client in self._clients for bill in client.bills]
        total = "an unknown sum" if None in costs else money(sum(filter(None, costs)))
        return f"{plural(len(costs), 'call')} to models cost {total}."

    def close(self) -> None:
        self._runner.close()
