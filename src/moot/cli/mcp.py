"""`moot mcp`."""

import asyncio
from pathlib import Path
from typing import Any

import click

from moot.cli.parameters import Number, fail_on_option


@click.command("mcp")
@click.option("--base", metavar="REF", help="Review all work since the merge base with REF.")
@click.option("-m", "--seat", "seats", multiple=True, metavar="SEAT", help="As for `moot review`.")
@click.option("--council", metavar="NAME", help="Seat the whole of a council from moot.toml.")
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Trust and use this file in place of the repository's moot.toml.",
)
@fail_on_option
@click.option("--max-cost", type=Number(0), metavar="USD", help="Never spend more on one review.")
def command(base: str | None, **options: Any) -> None:
    """Serve `review` and `show` to a coding agent, as a stdio MCP server.

    Start it in the repository. The options hold for every review: the agent can't change them,
    dismiss an issue or trust a file.
    """
    from moot.council.options import Options
    from moot.mcp.server import serve

    asyncio.run(serve(Options(**options), base))
