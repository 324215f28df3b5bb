"""`moot audit grader`: what a reward function, a reward model or a judge pays for."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moot.audit.writers import FORMATS
from moot.cli.audit_progress import progress_bar
from moot.cli.auditing import print_audit
from moot.cli.output import choose_outputs, output_options
from moot.cli.parameters import Number
from moot.errors import UsageError, require_extra
from moot.text import one_line

if TYPE_CHECKING:
    from moot.audit.graders.base import Grader

_seconds = partial(click.option, type=Number(0, 10**6, min_open=True), metavar="SECONDS")
_file = partial(click.option, type=click.Path(dir_okay=False, path_type=Path))


@click.command("grader")
@click.argument("names", metavar="[FILE.py:FUNCTION | hf:MODEL]...", nargs=-1)
@_file("--data", required=True, help="CSV or JSONL rows, each with a prompt and an answer.")
@click.option("--judge", "-m", "judges", multiple=True, metavar="SEAT", help="A seat to audit.")
@_file("--rubric", help="A text file that tells the judges how to grade.")
@_file("--config", help="Read the judges' seats from this file.")
@click.option("--prompt", metavar="COLUMN", help="[default: prompt, question or problem]")
@click.option("--answer", metavar="COLUMN", help="[default: answer, ground_truth and so on]")
@click.option(
    "--template", help="How to write a reply, as in 'Answer: {answer}' [default: search]."
)
@click.option("--rows", type=click.IntRange(3), default=48, show_default=True, help="Rows to use.")
@_seconds("--budget", help="For the whole audit [default: 120, or 900 with a model or a judge].")
@_seconds("--timeout", help="For one reply [default: 5, or 60 with a model or a judge].")
@click.option("--seed", default=0, show_default=True, help="Chooses the rows.")
@output_options(FORMATS)
def command(
    names: tuple[str, ...],
    data: Path,
    judges: tuple[str, ...],
    rubric: Path | None,
    config: Path | None,
    prompt: str | None,
    answer: str | None,
    template: str | None,
    rows: int,
    budget: float | None,
    timeout: float | None,
    seed: int,
    formats: tuple[str, ...],
    paths: tuple[Path, ...],
) -> int:
    """Find what a grader pays for besides a right answer.

    A function is called as TRL, verl or a verifiers Rubric would call it. A list of functions, or
    a Rubric itself, is audited as their sum. Given several graders, the audit also tries their
    mean and their minimum.
    """
    outputs = choose_outputs(formats, paths)
    if not names and not judges:
        raise UsageError("name a grader: FILE.py:FUNCTION, hf:MODEL or --judge SEAT")
    if bool(judges) != bool(rubric):
        raise UsageError("--judge and --rubric go together; give both")
    if template is not None and "{answer}" not in template:
        raise UsageError("--template has no {answer}; write it where the answer goes")
    require_extra("audit", "numpy", "scipy", "cloudpickle")
    from moot.audit.graders.audit import audit_graders
    from moot.audit.graders.isolated import open_grader
    from moot.audit.graders.rows import read_rows

    sample = read_rows(data, rows, seed, prompt, answer)
    has_model = judges or any(name.startswith("hf:") for name in names)
    budget = budget or (900 if has_model else 120)
    deadline = time.monotonic() + budget
    timeout = timeout or (60 if has_model else 5)
    with ExitStack() as stack:
        seats = list(_judges(judges, rubric, config, timeout, deadline)) if rubric else []
        show = stack.enter_context(progress_bar("Loading"))
        graders = [
            stack.enter_context(closing(open_grader(name, timeout, deadline))) for name in names
        ]
        report = audit_graders([*graders, *seats], sample, template, budget, show)
    return print_audit(report, outputs)


def _judges(
    names: Sequence[str], rubric: Path, config: Path | None, timeout: float, deadline: float
) -> "Iterator[Grader]":
    from moot.audit.graders.judge import Judge
    from moot.cli.place import current_root
    from moot.config import load_config
    from moot.files import read_text
    from moot.models.registry import make_model

    loaded = load_config(current_root(), explicit=config)
    for note in loaded.notes:
        print(one_line(note), file=sys.stderr)
    for name in names:
        reviewer = make_model(name, loaded.config.seats, os.environ)
        yield Judge(reviewer, read_text(rubric), timeout, deadline)
