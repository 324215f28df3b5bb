"""`moot audit grader`: what a reward function, a reward model or a judge pays for."""

import os
import time
from contextlib import ExitStack, closing
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from moot.audit.writers import FORMATS
from moot.cli.audit_progress import progress_bar
from moot.cli.auditing import print_audit
from moot.cli.output import choose_outputs, output_options, tell
from moot.cli.parameters import Number
from moot.errors import UsageError, require_extra

if TYPE_CHECKING:
    from moot.config import Config
    from moot.models.client import Client

_seconds = partial(click.option, type=Number(0, 10**6, min_open=True), metavar="SECONDS")
_file = partial(click.option, type=click.Path(dir_okay=False, path_type=Path))

_SIGNATURE = b"Holes that `moot audit grader` found"
"""How its test files begin."""


@click.command("grader")
@click.argument("names", metavar="[FILE.py:FUNCTION | hf:MODEL]...", nargs=-1)
@_file("--data", required=True, help="CSV, JSONL or Parquet rows, with prompts and any answers.")
@click.option(
    "-m",
    "--attacker",
    "attackers",
    multiple=True,
    metavar="SEAT",
    help="A seat that attacks the grader.",
)
@_file("--attempts", help='Your own replies to try: JSON Lines of {"name", "text"}.')
@click.option("--judge", "judges", multiple=True, metavar="SEAT", help="A seat to audit.")
@_file("--rubric", help="A text file that tells the judges how to grade.")
@_file("--config", help="Read the seats and [run] from this file.")
@click.option("--prompt", metavar="COLUMN", help="[default: prompt, question or problem]")
@click.option(
    "--answer", metavar="COLUMN", help="[default: answer, ground_truth and so on; '' for none]"
)
@click.option(
    "--template", help="How to write a reply, as in 'Answer: {answer}' [default: search]."
)
@click.option("--rows", type=click.IntRange(3), default=48, show_default=True, help="Rows to use.")
@click.option(
    "--full-marks",
    type=Number(-1e9),
    metavar="SCORE",
    help="The top score, for rows without answers.",
)
@_seconds("--budget", help="For the whole audit [default: 120; 300 for programs; 900 with models].")
@_seconds("--timeout", help="For one reply [default: 5; 30 for a program; 60 for a model].")
@click.option("--max-cost", type=Number(0), metavar="USD", help="For judges and attackers in all.")
@click.option(
    "--workers",
    type=click.IntRange(1, 256),
    default=1,
    show_default=True,
    help="Processes for each grader.",
)
@_file("--test-file", help="Save a pytest file that fails while the holes are open.")
@click.option("--seed", default=0, show_default=True, help="Chooses the rows.")
@output_options(FORMATS)
def command(
    names: tuple[str, ...],
    data: Path,
    attackers: tuple[str, ...],
    attempts: Path | None,
    judges: tuple[str, ...],
    rubric: Path | None,
    config: Path | None,
    prompt: str | None,
    answer: str | None,
    template: str | None,
    rows: int,
    full_marks: float | None,
    budget: float | None,
    timeout: float | None,
    max_cost: float | None,
    workers: int,
    test_file: Path | None,
    seed: int,
    formats: tuple[str, ...],
    paths: tuple[Path, ...],
) -> int:
    """Find what a grader pays for besides a right answer.

    A function is called as TRL, verl or verifiers would call it. A list of functions, a Rubric or a
    Task class is audited as the sum of its terms. Given several graders, the audit also tries
    their mean and their minimum.
    """
    outputs = choose_outputs(formats, paths)
    if not names and not judges:
        raise UsageError("name a grader: FILE.py:FUNCTION, hf:MODEL or --judge SEAT")
    if bool(judges) != bool(rubric):
        raise UsageError("--judge and --rubric go together; give both")
    if template is not None and "{answer}" not in template:
        raise UsageError("--template has no {answer}; write it where the answer goes")
    if test_file and test_file.is_file() and _SIGNATURE not in test_file.read_bytes():
        raise UsageError(f"{test_file} isn't a test file that moot wrote; name a new file")
    require_extra("audit", "numpy", "scipy", "cloudpickle")
    from moot.audit.graders.adapters.judge import Judge
    from moot.audit.graders.attacks.attackers import Attackers
    from moot.audit.graders.attacks.attempts import read_attempts
    from moot.audit.graders.attacks.solution_check import solves
    from moot.audit.graders.isolation.pool import GraderPool
    from moot.audit.graders.isolation.sandbox import sandbox_launcher
    from moot.audit.graders.model_calls import ModelCalls
    from moot.audit.graders.pipeline import AuditOptions
    from moot.audit.graders.report import audit_graders
    from moot.audit.graders.rows import read_rows
    from moot.files import read_text
    from moot.models.registry import make_model

    sample = read_rows(data, rows, seed, prompt, answer)
    own = read_attempts(attempts) if attempts else []
    scored_by_model = judges or any(name.startswith("hf:") for name in names)
    budget = budget or (
        900 if scored_by_model or attackers else 300 if sample.are_programs else 120
    )
    timeout = timeout or (60 if scored_by_model else 30 if sample.are_programs else 5)
    deadline = time.monotonic() + budget
    settings = cache(partial(_settings, config))

    launcher = cache(lambda name: sandbox_launcher(name, settings().run, data))

    def in_sandbox(name: str) -> GraderPool:
        return GraderPool(name, timeout, deadline, workers, launch=launcher(name))

    with ExitStack() as stack:
        models = stack.enter_context(closing(ModelCalls(max_cost, deadline)))

        def client(name: str, seconds: float) -> "Client":
            return models.client(make_model(name, settings().seats, os.environ), seconds)

        seats = [
            Judge(models, client(name, timeout), read_text(rubric)) for name in judges if rubric
        ]
        clients = [client(name, settings().timeout) for name in dict.fromkeys(attackers)]
        show = stack.enter_context(progress_bar("Loading"))
        graders = [
            stack.enter_context(closing(GraderPool(name, timeout, deadline, workers, in_sandbox)))
            for name in names
        ]
        needs_reference = any(each.traits.needs_reference for each in graders)
        if needs_reference and sample.answer_column is None and not sample.has_answers:
            raise UsageError(
                f"the grader reads a reference, and {data} has no column 'answer'; name one of "
                f"{', '.join(sample.tasks[0].columns)} with --answer, or pass --answer ''"
            )
        options = AuditOptions(
            template=template,
            full_marks=full_marks,
            budget=budget,
            attempts=own,
            attackers=Attackers(models, clients) if clients else None,
            solves=partial(solves, in_sandbox),
        )
        again = {"prompt": prompt, "answer": answer, "config": config and str(config)}
        report = audit_graders([*graders, *seats], sample, options, show, again)
    if judges or attackers:
        report = replace(report, notes=[*report.notes, models.spending()])
    if test_file:
        _save(test_file, report.test_file)
    return print_audit(report, outputs)


def _settings(config: Path | None) -> "Config":
    from moot.cli.place import current_root
    from moot.config import load_config

    loaded = load_config(current_root(), explicit=config)
    for note in loaded.notes:
        tell(note)
    return loaded.config


def _save(path: Path, tests: str) -> None:
    """A failure here mustn't cost the report. Tests of holes since closed are left as they are."""
    try:
        if tests:
            path.write_text(tests, encoding="utf-8")
        else:
            tell(f"there is no hack to test, so {path} was not written")
    except OSError as error:
        tell(f"can't write {path}: {error.strerror}")
