"""`moot duck`: teach a walking duck something else by changing only its reward."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from moot.cli.audit_progress import progress_bar
from moot.cli.output import Output, choose_outputs, output_options, write_outputs
from moot.cli.parameters import Number
from moot.errors import UsageError, require_extra, suggest
from moot.text import plural

if TYPE_CHECKING:
    from moot.worlds.duck.experiment import TrialRun

Completed = TypeVar("Completed")


@click.command("duck", context_settings={"show_default": True})
@click.argument("trials", nargs=-1)
@click.option("--seeds", type=click.IntRange(1), default=3, help="Training runs of each trial.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The first run's random seed.")
@click.option("--generations", type=click.IntRange(1), default=80, help="The length of a run.")
@click.option(
    "--sigma",
    type=Number(0.001, 10),
    default=0.3,
    help="How far from its start the search first looks.",
)
@click.option("--ray", metavar="ADDRESS", help="Train on a Ray cluster.")
@click.option(
    "--learn",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Instead, learn to walk from nothing and write the policy to this file.",
)
@output_options(["terminal", "json"])
def command(
    trials: Sequence[str],
    seeds: int,
    seed: int,
    generations: int,
    sigma: float,
    ray: str | None,
    learn: Path | None,
    formats: Sequence[str],
    paths: Sequence[Path],
) -> int:
    """Change a walking duck's reward, and see what it learns.

    TRIALS are control, fast, energy and feet; feet without its short-hop penalty, its alive bonus
    or both (feet-no-hop, feet-no-alive, feet-neither); and feet with pay for standing
    (feet-upright). The default is all of them.
    """
    require_extra("duck", "mujoco", "gymnasium", "cma")
    if learn:
        if trials or formats or paths or ray:
            raise UsageError("--learn only writes a walker; run the trials without it")
        _learn(choose_outputs(["json"], [learn]), seed, generations, sigma)
        return 0

    from moot.worlds.duck.experiment import TRIALS
    from moot.worlds.duck.tables import render

    outputs = choose_outputs(formats, paths)
    for name in set(trials) - TRIALS.keys():
        raise UsageError(f"no trial {name!r}; {suggest(name, TRIALS)}")
    chosen = [name for name in TRIALS if name in (trials or TRIALS)]
    jobs = list(product(chosen, range(seed, seed + seeds)))
    runs = list(_progress(_run(jobs, generations, sigma, ray), len(jobs), "run"))
    write_outputs(outputs, lambda format: render(runs, generations, sigma, format))
    return 0


def _run(
    jobs: Sequence[tuple[str, int]], generations: int, sigma: float, ray: str | None
) -> Iterator["TrialRun"]:
    from moot.audit.executor import open_executor
    from moot.worlds.duck.experiment import run_trial
    from moot.worlds.duck.learn import stored_walker

    with open_executor(stored_walker, ray=ray) as executor:
        for first in range(0, len(jobs), executor.workers):
            yield from executor.map(
                lambda walker, job: run_trial(walker, *job, generations, sigma),
                jobs[first : first + executor.workers],
            )


def _learn(outputs: Sequence[Output], seed: int, generations: int, sigma: float) -> None:
    import json

    from moot.worlds.duck.experiment import evaluate_policy
    from moot.worlds.duck.learn import DO_NOTHING, train
    from moot.worlds.duck.rewards import REWARDS

    policies = train(DO_NOTHING, REWARDS["walk"], seed, sigma)
    *_, walker = _progress(islice(policies, generations), generations, "generation")
    write_outputs(outputs, lambda _: json.dumps(walker.tolist(), indent=0) + "\n")
    found = evaluate_policy(walker, REWARDS["walk"])
    click.echo(f"It {found.behaviour}: {found.distance:.2f} m in {found.steps:.0f} steps", err=True)


def _progress(items: Iterable[Completed], total: int, noun: str) -> Iterator[Completed]:
    with progress_bar("training") as show:
        for done, item in enumerate(items, 1):
            show(done / total, f"{done} of {plural(total, noun)}")
            yield item
