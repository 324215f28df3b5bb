"""Runs scripts, and the `tests` reviewer, on a scratch repository's change."""

import asyncio
from contextlib import closing

from moot.change.git import Repository
from moot.change.load import load_change
from moot.change.patterns import matcher
from moot.findings import Script
from moot.reviewers import tests
from moot.sandbox.settings import RunSettings
from moot.workspace.runner import Runner


def runner_for(repo, *, ignore=(), which=None, **settings):
    """For the last commit, unless `which` has other options of `load_change`."""
    repository = Repository.find(repo.root)
    change = load_change(repository, **({"commit": "HEAD"} if which is None else which))
    return closing(Runner(change, RunSettings(**settings), repository.root, matcher(ignore, "")))


def runs(repo, *scripts, **options):
    """Each is a command or a Script for the new side, or a pair of one and a side."""

    async def each(runner):
        pairs = [item if isinstance(item, tuple) else (item, "new") for item in scripts]
        return [
            await runner.run(Script(command=script) if isinstance(script, str) else script, side)
            for script, side in pairs
        ]

    with runner_for(repo, **options) as runner:
        return asyncio.run(each(runner))


def run(repo, script, **options):
    return runs(repo, script, **options)[0]


def both(repo, command, **options):
    """What the command prints on the old side and on the new."""
    return [done.output for done in runs(repo, (command, "old"), (command, "new"), **options)]


def reviewed(repo, before, after, test, cache=None, **settings):
    repo.commit(before)
    repo.commit(after)
    return review_again(repo, test, cache, **settings)


def review_again(repo, test, cache=None, **options):
    change = load_change(Repository.find(repo.root), commit="HEAD")
    with runner_for(repo, test=test, **options) as runner:
        return asyncio.run(tests.review(change, runner, runner.settings, cache))
