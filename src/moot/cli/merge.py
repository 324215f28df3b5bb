"""`moot merge`."""

from pathlib import Path

import click

from moot.cli.output import choose_outputs, output_options
from moot.cli.parameters import fail_on_option
from moot.findings import Severity
from moot.report.writers import FORMATS


@click.command("merge")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--patch", metavar="PATCH", help="The change, in which to look each finding up.")
@output_options(list(FORMATS))
@fail_on_option
@click.option("--accept-waivers", is_flag=True, help="Accept the dismissals that the patch adds.")
def command(
    *,
    files: tuple[str, ...],
    patch: str | None,
    formats: tuple[str, ...],
    paths: tuple[Path, ...],
    fail_on: Severity | None,
    accept_waivers: bool,
) -> int:
    """Merge reviews written by other tools into one.

    Each FILE is one reviewer's, in SARIF or moot's reply format, and the reviewer takes its name.
    """
    from moot.change.git import Repository
    from moot.change.load import load_change
    from moot.cli.loading import read_input
    from moot.cli.place import root_of
    from moot.cli.reviewing import print_report
    from moot.council.merge_files import merge_recorded

    outputs = choose_outputs(formats, paths)
    repository = Repository.find(Path.cwd())
    change = None
    if patch is not None:
        change = load_change(repository, patch=read_input(patch), patch_name=patch)
    # A file named twice must not agree with itself.
    distinct = {Path(name).resolve(): name for name in files}.values()
    written = {Path(name): read_input(name) for name in distinct}
    report = merge_recorded(written, change, root_of(repository), fail_on, accept_waivers)
    return print_report(report, outputs)
