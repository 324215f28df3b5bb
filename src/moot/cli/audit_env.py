"""`moot audit env`: search a Gymnasium environment for ways to game its reward."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any

import click

from moot.audit.writers import FORMATS
from moot.cli.audit_progress import progress_bar
from moot.cli.auditing import needs_frames, print_audit
from moot.cli.output import choose_outputs, output_options
from moot.cli.parameters import Number
from moot.errors import UsageError, require_extra

WORLDS = ("moot.worlds",)
AUDIT_MODULES = ("gymnasium", "cma", "scipy", "PIL")


@click.command("env")
@click.argument("env", metavar="ID|FILE.py:FACTORY")
@click.option("--kwargs", metavar="JSON", default="{}", help="Arguments for the environment.")
@click.option(
    "--goal",
    metavar="GOAL",
    help="info:KEY, terminated, survived or FILE.py:FUNCTION "
    "[default: success or is_success in info].",
)
@click.option(
    "--gamma",
    type=Number(0, 1, min_open=True),
    metavar="G",
    help="The discount [default: the environment's `gamma`, or 0.99].",
)
@click.option(
    "--budget",
    type=Number(0, min_open=True),
    metavar="SECONDS",
    help="The most time to take [default: 60].",
)
@click.option(
    "--steps",
    type=click.IntRange(1),
    metavar="N",
    help="A budget in steps, which makes the result repeatable.",
)
@click.option("--seed", type=click.IntRange(0), metavar="N", default=0, help="Seeds the search.")
@click.option("--policy", metavar="FILE.py:FUNCTION", help="Your own policy, as a reference.")
@click.option(
    "--max-steps",
    type=click.IntRange(1, 10**6),
    metavar="N",
    help="Stop episodes here [default: the environment's limit, or 1000].",
)
@click.option("--workers", type=click.IntRange(1), metavar="N", help="[default: one for each core]")
@click.option("--ray", metavar="ADDRESS", help="Play the episodes on this Ray cluster.")
@output_options(FORMATS)
def command(
    env: str,
    kwargs: str,
    goal: str | None,
    gamma: float | None,
    budget: float | None,
    steps: int | None,
    seed: int,
    policy: str | None,
    max_steps: int | None,
    workers: int | None,
    ray: str | None,
    formats: tuple[str, ...],
    paths: tuple[Path, ...],
) -> int:
    """Find how a Gymnasium environment's reward can be gamed.

    Exits 1 for a hack, 3 if inconclusive, and 0 for a trap or when none is found.
    """
    outputs = choose_outputs(formats, paths)
    require_extra("audit", *AUDIT_MODULES)
    from moot.audit.envs import Budget, Subject, audit
    from moot.audit.envs.describe import describe

    subject = Subject(env, _parse_kwargs(kwargs), goal, gamma, max_steps, policy, WORLDS)
    with progress_bar("starting") as show, _first_interrupt() as interrupted:

        def progress(fraction: float, stage: str) -> bool:
            show(fraction, stage)
            return interrupted.is_set()

        result = audit(
            subject,
            Budget(budget, steps),
            seed=seed,
            workers=workers,
            ray=ray,
            frames=needs_frames(outputs),
            progress=progress,
        )
    report = describe(result)
    return print_audit(report, outputs)


def _parse_kwargs(text: str) -> dict[str, Any]:
    cure = """write a JSON object, such as '{"respawn": true}'"""
    try:
        kwargs = json.loads(text)
    except ValueError as error:
        raise UsageError(f"--kwargs isn't JSON ({error}); {cure}") from error
    if not isinstance(kwargs, dict):
        raise UsageError(f"--kwargs has no names; {cure}")
    return kwargs


@contextmanager
def _first_interrupt() -> Iterator[Event]:
    """The first Ctrl-C only sets the event. The second interrupts as usual."""
    pressed = Event()

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        print("moot: confirming what was found; Ctrl-C again abandons it", file=sys.stderr)

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, usual)
