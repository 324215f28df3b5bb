"""`moot audit scores`: over-optimisation in a table of sampled answers."""

from functools import partial
from pathlib import Path

import click

from moot.audit.writers import FORMATS
from moot.cli.auditing import print_audit
from moot.cli.output import choose_outputs, output_options
from moot.cli.parameters import Number
from moot.errors import require_extra

_column = partial(click.option, metavar="COLUMN")


@click.command("scores")
@click.argument("table", type=click.Path(path_type=Path))
@_column("--group", required=True, help="Which prompt an answer belongs to.")
@_column("--proxy", required=True, help="The score that picks: a reward model's or a judge's.")
@_column("--true", required=True, help="The score that matters. 'a*b' multiplies two columns.")
@_column("--count", help="How often each answer was drawn [default: count, if there is one].")
@_column("--length", help="Each answer's length [default: length, or the words of --text].")
@_column("--text", help="Each answer's text [default: response, completion, answer and so on].")
@click.option(
    "--max-n",
    type=click.IntRange(min=1),
    help="The largest n. Prompts with fewer answers are left out.",
)
@click.option(
    "--equal-within",
    type=Number(min=0),
    help="True scores this close count as equal [default: a third of their deviation].",
)
@output_options(FORMATS)
def command(
    table: Path,
    group: str,
    proxy: str,
    true: str,
    count: str | None,
    length: str | None,
    text: str | None,
    max_n: int | None,
    equal_within: float | None,
    formats: tuple[str, ...],
    paths: tuple[Path, ...],
) -> int:
    """Find where picking the best of n by a proxy stops helping.

    TABLE is CSV or JSONL, with a row for each answer or a row of parallel lists for each prompt.
    """
    outputs = choose_outputs(formats, paths)
    require_extra("audit", "numpy", "scipy")
    from moot.audit.scores.audit import audit_scores
    from moot.audit.scores.pools import PoolColumns, read_pools

    names = PoolColumns(group=group, proxy=proxy, true=true, count=count, length=length, text=text)
    pools = read_pools(table, names, max_n)
    report = audit_scores(f"{table.name}: {proxy} against {true}", pools, equal_within)
    return print_audit(report, outputs)
