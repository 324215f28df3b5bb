"""Whether the test command's runs can be compared at all. If not, the review is incomplete."""

import re

from moot.reviewers.base import SeatError, Usage
from moot.reviewers.tests.junit import CaseResult
from moot.reviewers.tests.suite import Outcome, Suite
from moot.reviewers.tests.wording import names
from moot.text import one_line

_NOT_RUN = (126, 127)
"""The shell's exit codes for a program that can't be started or found."""


def finished(outcome: Outcome, when: str) -> Outcome:
    if outcome.run.exit is None:
        why = outcome.run.output.rpartition("\n")[2].partition(": ")[2].removesuffix(".]")
        raise SeatError(
            f"the tests didn't finish {when} the change: {one_line(why)}; "
            "raise that limit in [run], or name a quicker `test`",
            usage=Usage(),
        )
    return outcome


async def require_comparable(suite: Suite, old: Outcome, new: Outcome) -> None:
    """For a change that seems to break nothing: raise if it could have done so unseen."""
    results = {*old.tests.values(), *new.tests.values()}
    # pytest is asked for a report, so without one it ran nothing. Other runners may have.
    reports = results or re.search(r"\b(pytest|conftest)\b", f"{suite.command} {new.run.output}")
    if new.run.exit == 0:
        if results == {CaseResult.SKIPPED}:
            raise unusable(new, "it skips every test")
    elif new.run.exit in _NOT_RUN:
        raise unusable(new, f"it exits {new.run.exit}")
    elif old.run.exit != 0 and reports and not results & {CaseResult.PASSED, CaseResult.FAILED}:
        raise unusable(new, "it fails on both sides, and gives no test's result in JUnit XML")
    elif old.stopped_early:
        raise SeatError(
            f"the tests stop at a failure from before the change ({names(old.failing)}), so the "
            "rest can't be compared; mend it, or take `-x`, `--maxfail` and `&&` out of `test`",
            usage=Usage(),
        )
    elif await never_started(suite, new):
        raise unusable(new, f"it exits {new.run.exit} with or without the code")


async def never_started(suite: Suite, outcome: Outcome) -> bool:
    """Whether it fails in the same words with no files at all, and so never read them."""
    run = outcome.run
    if not run.exit or outcome.tests or not run.output.strip():
        return False
    empty = (await suite.on({})).run
    # Times and process ids differ from run to run.
    return empty.exit == run.exit and re.split(r"\d+", empty.output) == re.split(r"\d+", run.output)


def unusable(outcome: Outcome, why: str) -> SeatError:
    said = one_line(outcome.run.output)[-200:] or "it printed nothing"
    cure = "see `test`, `read` and `env` under [run] in docs/run.md"
    return SeatError(f"the tests can't be compared: {why} ({said}); {cure}", usage=Usage())
