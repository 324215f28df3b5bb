"""`moot audit`: the group of auditors."""

from moot.cli import LazyGroup

command = LazyGroup(
    "audit",
    {name: f"audit_{name}" for name in ("env", "grader", "scores", "run", "replay")},
    help="Find how a reward or a grader can be gamed.",
)
