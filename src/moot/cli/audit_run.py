"""`moot audit run`: hacking in the rollouts of a training run."""

from functools import partial
from pathlib import Path

import click

from moot.audit.writers import FORMATS
from moot.cli.auditing import print_audit
from moot.cli.output import choose_outputs, output_options
from moot.errors import require_extra

_column = partial(click.option, metavar="COLUMN")


@click.command("run")
@click.argument("log", type=click.Path(path_type=Path))
@_column("--step", help="The training step [default: step, or the number in each file's name].")
@_column("--reward", help="What was trained on: a column, or a sum such as 'a+0.5*b'.")
@_column("--text", help="The reply [default: completion, output, response and so on].")
@_column("--true", help="A score that you trust and didn't train on. It may have gaps.")
@_column("--prompt", help="The prompt or its id [default: prompt, input, question and so on].")
@_column("--reference", help="The right answer [default: gts, ground_truth or reference].")
@output_options(FORMATS)
def command(
    log: Path, formats: tuple[str, ...], paths: tuple[Path, ...], **columns: str | None
) -> int:
    """Find whether a training run is being hacked, since when, and how.

    LOG is a JSONL, CSV or Parquet file of rollouts, or a folder of them. The columns of TRL and
    verl need no options.
    """
    outputs = choose_outputs(formats, paths)
    require_extra("audit", "numpy", "scipy", "polars")
    from moot.audit.runs.audit import audit_run
    from moot.audit.runs.columns import Columns
    from moot.audit.runs.log import read_log

    return print_audit(audit_run(str(log), read_log(log, Columns(**columns))), outputs)
