"""`moot audit replay`: reproduce the episodes in a report."""

from pathlib import Path

import click

from moot.audit.writers import FORMATS
from moot.cli.audit_env import AUDIT_MODULES, WORLDS
from moot.cli.auditing import needs_frames, print_audit
from moot.cli.output import choose_outputs, output_options
from moot.errors import require_extra


@click.command("replay")
@click.argument("report", type=click.Path(path_type=Path))
@output_options(FORMATS)
def command(report: Path, formats: tuple[str, ...], paths: tuple[Path, ...]) -> int:
    """Play the episodes in a JSON report of `moot audit env` again.

    This runs the environment and goal that the report names. If the episodes repeat, it exits as
    the audit did; if not, 3. To watch them, use --format html.
    """
    outputs = choose_outputs(formats, paths)
    require_extra("audit", *AUDIT_MODULES)
    from moot.audit.envs.saved_report import read, replay

    result = replay(read(report), WORLDS, frames=needs_frames(outputs))
    return print_audit(result, outputs)
