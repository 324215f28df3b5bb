"""The `[run]` table that `moot init` proposes, and its trial in the sandbox."""

import asyncio
import json
import shutil
from contextlib import closing
from math import ceil

import click
from msgspec import Struct
from msgspec.structs import replace

from moot.change.git import Repository
from moot.change.load import load_change
from moot.errors import UsageError
from moot.reviewers.tests.suite import Outcome, Suite
from moot.sandbox import SandboxError
from moot.sandbox.settings import RunSettings
from moot.text import one_line, printable
from moot.workspace.runner import Runner

_PYTHON = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini")
_TRIAL_SECONDS = 300
"""A review runs the tests several times, so a slower suite is of no use to it."""


class RunProposal(Struct, frozen=True):
    repository: Repository
    settings: RunSettings
    works: bool = True
    """Whether the test command may be set."""

    def __str__(self) -> str:
        lines = ["", "[run]"]
        if self.settings.test:
            lines.append(f"{'' if self.works else '# '}test = {json.dumps(self.settings.test)}")
        if env := [f"{name} = {json.dumps(value)}" for name, value in self.settings.env.items()]:
            lines.append(f"env = {{ {', '.join(env)} }}")
        if self.settings.timeout != RunSettings().timeout:
            lines.append(f"timeout = {self.settings.timeout:g}")
        return "\n".join([*lines, ""])


def propose(repository: Repository | None) -> RunProposal | None:
    """From the files at the repository's top. None of their text goes into the table."""
    if repository is None:
        return None
    root, commands, env = repository.root, [], {}
    if any((root / name).is_file() for name in _PYTHON):
        has_python = shutil.which("python") or any(root.glob("*/pyvenv.cfg"))
        commands.append(f"{'python' if has_python else 'python3'} -m pytest -q")
        if any(root.glob("src/*/*.py")) or any(root.glob("src/*.py")):
            env["PYTHONPATH"] = "src"
    others = {"package.json": "npm test", "go.mod": "go test ./...", "Cargo.toml": "cargo test"}
    commands += [command for name, command in others.items() if (root / name).is_file()]
    settings = RunSettings(test=" && ".join(commands), env=env)
    return RunProposal(repository, settings) if commands else None


def tried(table: RunProposal) -> str:
    """The table as far as it works here. Nothing, if there is no sandbox."""
    click.echo(f"Trying `{table.settings.test}` in the sandbox...")
    try:
        outcome = asyncio.run(_trial(table))
    except (SandboxError, UsageError) as error:
        click.echo(f"[run] is left out: {one_line(str(error))}.")
        return ""
    if not outcome.passing:
        end = "\n".join(f"  {line}" for line in printable(outcome.run.output).splitlines()[-12:])
        click.echo(f"{end}\nIt fails there, so `test` is commented out; see docs/run.md.")
        return str(replace(table, works=False))
    some = ", but for tests that reviews will list as failing already" if outcome.failing else ""
    click.echo(f"It passes in {outcome.seconds:.1f} s{some}.")
    # Whole minutes, with room for a machine that is three times as slow.
    timeout = max(table.settings.timeout, 60 * ceil(3 * outcome.seconds / 60))
    return str(replace(table, settings=replace(table.settings, timeout=timeout)))


def offer(table: RunProposal) -> None:
    """Try the table, and leave it to the user, since it belongs in the repository's file."""
    if text := tried(table):
        click.echo(f"Put this in the repository's moot.toml, and run `moot trust`:\n{text}")


async def _trial(table: RunProposal) -> Outcome:
    settings = replace(table.settings, timeout=_TRIAL_SECONDS)
    change, root = load_change(table.repository), table.repository.root
    with closing(Runner(change, settings, root, lambda path: False)) as runner:
        await runner.start()
        return await Suite(settings.test or "", runner, None).on(runner.new)
