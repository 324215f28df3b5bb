"""Parameters that several commands take."""

import math
from typing import Any

import click

from moot.findings import Severity


class Number(click.FloatRange):
    """A float in a range, which `nan` and `inf` are not."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number.", param, ctx)
        return number


fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(Severity, case_sensitive=False),
    help="The least severity that blocks [default: high].",
)
