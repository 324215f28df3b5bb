"""`moot.review`, for Python callers."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any, ParamSpec

from moot.change.git import Repository
from moot.change.load import load_change
from moot.council.options import Options
from moot.council.pipeline import run_council
from moot.council.plan import make_plan
from moot.findings import Severity
from moot.report.model import Report

Arguments = ParamSpec("Arguments")


async def review_async(
    patch: str | bytes | PathLike[str] | None = None,
    *,
    seats: Sequence[str] = (),
    cwd: str | PathLike[str] = ".",
    staged: bool = False,
    commit: str | None = None,
    base: str | None = None,
    head: str | None = None,
    config: str | PathLike[str] | None = None,
    council: str | None = None,
    chair: str | None = None,
    intent: str | None = None,
    fail_on: Severity | str | None = None,
    timeout: float | None = None,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    path: Sequence[str | PathLike[str]] | str = (),
    cache: bool = True,
    full: bool = False,
    tools: bool = True,
    run: bool = True,
    accept_waivers: bool = False,
) -> Report:
    """Run a council, as `moot review` does. Bad input raises `moot.UsageError`.

    `patch` is a diff's text or bytes, or a `Path` to one. A seat that fails raises nothing: it
    shows in the report, whose verdict is then `incomplete` if too few answered.
    """
    data = Path(patch).read_bytes() if isinstance(patch, PathLike) else patch
    repository = Repository.find(Path(cwd))
    change = load_change(
        repository,
        patch=data.encode() if isinstance(data, str) else data,
        patch_name="the patch",
        staged=staged,
        commit=commit,
        base=base,
        head=head,
    )
    options = Options(
        seats=[seats] if isinstance(seats, str) else seats,
        council=council,
        chair=chair,
        config=Path(config) if config else None,
        intent=intent,
        fail_on=Severity(fail_on) if fail_on else None,
        timeout=timeout,
        max_cost=max_cost,
        max_tokens=max_tokens,
        only=[Path(cwd, it) for it in ([path] if isinstance(path, str) else path)],
        cache=cache,
        full=full,
        tools=tools,
        run=run,
        accept_waivers=accept_waivers,
    )
    root = repository.root if repository else Path(cwd).resolve()
    return await run_council(make_plan(change, root, options))


def _blocking(
    start: Callable[Arguments, Coroutine[Any, Any, Report]],
) -> Callable[Arguments, Report]:
    @wraps(start, assigned=["__doc__"])
    def review(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Report:
        return asyncio.run(start(*args, **kwargs))

    return review


review = _blocking(review_async)
