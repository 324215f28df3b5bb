"""`moot ask`."""

import asyncio
from pathlib import Path

import click

from moot.cli.output import display, tell
from moot.cli.parameters import Number
from moot.cli.place import current_root
from moot.errors import UsageError
from moot.findings import Verdict
from moot.report import wording
from moot.store.history import History
from moot.text import plural, printable


@click.command("ask")
@click.argument("issue_id", metavar="ID")
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@click.option("-m", "--seat", metavar="SEAT", help="The finder to ask [default: the first].")
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Trust and use this file [default: as the review did].",
)
@click.option("--max-cost", type=Number(0), metavar="USD", help="Never spend more than this.")
@click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="Never send more tokens.")
@click.option("--no-tools", is_flag=True, help="Let the seat look nothing up.")
@click.option("--no-run", is_flag=True, help="Ignore [run]: let the seat run nothing.")
def command(
    *,
    issue_id: str,
    words: tuple[str, ...],
    seat: str | None,
    config: Path | None,
    max_cost: float | None,
    max_tokens: int | None,
    no_tools: bool,
    no_run: bool,
) -> int:
    """Ask the seat that found an issue a question about it.

    The seat has its tools, on the code that it reviewed. Its answer changes no verdict.

    Exit codes: 0 answered, 2 bad usage, 3 the seat failed.
    """
    from moot.council.ask.question import ask
    from moot.council.options import Options
    from moot.council.origin import config_of

    if not (question := " ".join(words).strip()):
        raise UsageError("the question is empty")
    root = current_root()
    past, issue = History(root).sighting(issue_id)
    options = Options(
        seats=[seat] if seat else [],
        config=config or config_of(past.origin),
        max_cost=max_cost,
        max_tokens=max_tokens,
        tools=not no_tools,
        run=not no_run,
    )
    model, answer = asyncio.run(ask(root, past, issue, question, options, tell))
    if not isinstance(answer, str):
        tell(f"{model.seat.name} failed: {answer}")
        return Verdict.INCOMPLETE.exit_code
    display(f"{printable(answer)}\n")
    for look_up in model.look_ups:
        tell(f"looked up: {wording.look_up(look_up)}")
    costs = [bill.cost for bill in model.client.bills]
    tell(f"{model.seat.name} answered in {plural(len(costs), 'call')}, {wording.total_cost(costs)}")
    return 0
