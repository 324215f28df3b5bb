"""`--format` and `--output`, as every command that writes a report takes them."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO, TypeVar

import click

from moot.errors import UsageError
from moot.findings import Verdict
from moot.report.layout import Page
from moot.text import UNBROKEN_SPACE, one_line

if TYPE_CHECKING:
    from rich.console import RenderableType

    Content = RenderableType | Page

Command = TypeVar("Command", bound=Callable[..., Any])
_SUFFIXES = {".json": "json", ".md": "markdown", ".sarif": "sarif", ".html": "html"}
_FILE_WIDTH = 80
_WIDEST = 110
"""On a wider screen too, since longer lines of prose are hard to read."""


class Output(NamedTuple):
    format: str
    path: Path | None
    """None for standard output."""


def output_options(formats: Sequence[str]) -> Callable[[Command], Command]:
    """Adds the parameters `formats` and `paths`, for `choose_outputs`."""
    add_format = click.option(
        "--format",
        "-f",
        "formats",
        type=click.Choice(formats),
        multiple=True,
        help="The format; repeat for several [default: by the file's ending, else terminal].",
    )
    add_path = click.option(
        "--output",
        "-o",
        "paths",
        type=click.Path(dir_okay=False, allow_dash=True, readable=False, path_type=Path),
        multiple=True,
        help="Write to a file. The first goes with the first --format, and so on.",
    )
    return lambda command: add_format(add_path(command))


def choose_outputs(formats: Sequence[str], paths: Sequence[Path]) -> list[Output]:
    """Pair formats with files. Call it before the work, so that a typo costs nothing."""
    named = [_SUFFIXES.get(path.suffix.lower(), "terminal") for path in paths]
    formats = formats or named or ["terminal"]
    if len(paths) > len(formats):
        raise UsageError("there are more --output files than formats; give each its --format")
    files = [None if path == Path("-") else path for path in paths]
    files += [None] * (len(formats) - len(files))
    if len({file and file.resolve() for file in files}) < len(files):
        raise UsageError("two formats would go to one place; give each its own --output")
    for file in files:
        if file and not file.parent.is_dir():
            raise UsageError(f"can't write {file}: there is no folder {file.parent}; create it")
    return list(map(Output, formats, files))


def write_outputs(outputs: Sequence[Output], render: "Callable[[str], Content]") -> None:
    """Write `render(format)` to each output: a string as it is, anything else drawn to fit."""
    failures = []
    # Files first, so that a closed pipe doesn't cost them.
    for output in sorted(outputs, key=lambda output: output.path is None):
        content = render(output.format)
        try:
            _write(content, output.path)
        except OSError as error:
            if isinstance(error, BrokenPipeError) and output.path is None:
                raise
            failures.append(f"can't write {output.path or 'standard output'}: {error.strerror}")
    if failures:
        raise UsageError("; ".join(failures))


def write_verdict(
    outputs: Sequence[Output],
    render: "Callable[[str], Content]",
    verdict: str,
    summary: str,
    code: int,
) -> int:
    """Write a report and give its exit code. A lost report hides no block, and is no pass."""
    shown = not all(output.path for output in outputs)
    try:
        write_outputs(outputs, render)
    except UsageError as error:
        tell(str(error))
        shown, code = False, code or Verdict.INCOMPLETE.exit_code
    if not shown:
        tell(f"{verdict.upper()} {summary}")
    return code


def display(content: "Content") -> None:
    write_outputs([Output("terminal", None)], lambda _: content)


def tell(message: str) -> None:
    """One line on standard error. If that can't be written, the exit code still can."""
    with suppress(OSError):
        _print(_inert_in_ci(f"moot: {one_line(message)}\n"), sys.stderr)


def _write(content: "Content", path: Path | None) -> None:
    text = content if isinstance(content, str) else _draw(content, to_screen=path is None)
    if path:
        path.write_bytes(text.encode("utf-8", "backslashreplace"))
    else:
        _print(text, sys.stdout)


def _print(text: str, stream: TextIO) -> None:
    try:
        stream.buffer.write(text.encode("utf-8", "backslashreplace"))
        stream.buffer.flush()
    except OSError:
        # Or the flush at exit would fail too, and change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def _draw(content: "Content", to_screen: bool) -> str:
    width = min(get_terminal_size().columns, _WIDEST) if to_screen else _FILE_WIDTH
    draw = content.draw if isinstance(content, Page) else partial(_draw_with_rich, content)
    return _inert_in_ci(draw(width, to_screen and _wants_colour()))


def _inert_in_ci(text: str) -> str:
    """CI runners obey `::name::` and `##[name]` in a log, unless a word joiner breaks them."""
    return re.sub(r"(?m)^ *:(?=:)|#(?=#(?:vso)?\[)", "\\g<0>\u2060", text)


def _wants_colour() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return bool(os.environ.get("FORCE_COLOR")) or sys.stdout.isatty()


def _draw_with_rich(content: "RenderableType", width: int, colour: bool) -> str:
    from rich.console import Console

    console = Console(
        markup=False,
        emoji=False,
        highlight=False,
        color_system="auto" if colour else None,
        width=width,
    )
    # Captured, because rich itself exits 1 on a closed pipe.
    with console.capture() as capture:
        console.print(content, crop=False)
    text = "".join(line.rstrip(" ") + "\n" for line in capture.get().splitlines())
    return text.replace(UNBROKEN_SPACE, " ")
