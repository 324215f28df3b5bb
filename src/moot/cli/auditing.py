"""What the audit commands share."""

import shlex
from collections.abc import Iterator, Sequence
from functools import partial

import click
from click.core import ParameterSource
from msgspec import structs

from moot.audit.report import AuditReport
from moot.audit.writers import render
from moot.cli.output import Output, write_verdict
from moot.secrets import mask


def needs_frames(outputs: Sequence[Output]) -> bool:
    return any(output.format == "html" for output in outputs)


def print_audit(report: AuditReport, outputs: Sequence[Output]) -> int:
    context = click.get_current_context()
    # A page gets passed round, and --kwargs or a seat's address may hold a key.
    words = [*context.command_path.split(), *map(mask, _arguments(context))]
    write = partial(render, structs.replace(report, command=shlex.join(words)))
    return write_verdict(outputs, write, report.verdict, report.summary, report.exit_code)


def _arguments(context: click.Context) -> Iterator[str]:
    """The arguments that the user gave, with each option under its longest name."""
    for parameter in context.command.params:
        name = str(parameter.name)
        if context.get_parameter_source(name) is not ParameterSource.COMMANDLINE:
            continue
        value = context.params[name]
        is_option = isinstance(parameter, click.Option)
        if isinstance(value, bool):
            yield (parameter.opts if value else parameter.secondary_opts or parameter.opts)[0]
            continue
        for each in value if isinstance(value, tuple) else [value]:
            if is_option:
                yield max(parameter.opts, key=len)
            yield str(each).removesuffix(".0") if isinstance(each, float) else str(each)
