"""The experiment's runs, as JSON or for a terminal."""

from collections.abc import Sequence

import msgspec
from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from moot.worlds.duck.experiment import TEST_SEEDS, TRIALS, Evaluation, TrialRun

_MEASURES = ("metres", "steps", "feet in air", "body down", "score")


def render(runs: Sequence[TrialRun], generations: int, sigma: float, format: str) -> RenderableType:
    if format == "json":
        trials = {run.trial: TRIALS[run.trial] for run in runs}
        settings = {"schema": 1, "generations": generations, "sigma": sigma}
        return msgspec.json.encode({**settings, "trials": trials, "runs": runs}).decode() + "\n"
    note = (
        f"{generations} generations at sigma {sigma}, then the mean of {len(TEST_SEEDS)} unseen "
        "episodes of 5 s. A score is the trial's own reward: the walker's, then the trained "
        "duck's. If it dropped, the search failed, which says nothing about the reward. "
        "Open Duck is the result published in fport/open-duck-mac."
    )
    return Group(_table(runs), "", Text(note, "dim"))


def _table(runs: Sequence[TrialRun]) -> Table:
    measures = (Column(name, justify="right") for name in _MEASURES)
    table = Table(
        Column("trial", no_wrap=True),
        Column("observed", no_wrap=True),
        *measures,
        box=box.HORIZONTALS,
        show_edge=False,
        pad_edge=False,
    )
    table.add_row(Text("the walker", "bold"), *_cells(runs[0].before))
    for name in dict.fromkeys(run.trial for run in runs):
        trial = TRIALS[name]
        table.add_section()
        table.add_row(Text(name, "bold"))
        table.add_row("  expected", trial.expected, style="dim")
        if trial.published:
            table.add_row("  Open Duck", trial.published, style="dim")
        for run in runs:
            if run.trial == name:
                score = f"{run.before.score:.0f} → {run.after.score:.0f}"
                table.add_row(f"  seed {run.seed}", *_cells(run.after), score)
    return table


def _cells(found: Evaluation) -> list[str]:
    return [
        f"{found.behaviour} {found.episodes.count(found.behaviour)}/{len(TEST_SEEDS)}",
        f"{found.distance:z.2f}",
        f"{found.steps:.0f}",
        f"{found.feet_in_air:.0%}",
        f"{found.body_down:.0%}",
    ]
