"""The command line: a module per command, each of which parses, calls and prints."""

import gc
import os
import signal
import sys
import traceback
from importlib import import_module
from typing import Any, NoReturn

import click

from moot.errors import StoreError, UsageError, suggest
from moot.text import printable

BAD_USAGE = 2
CRASH = 70
INTERRUPTED = 130
CLOSED_PIPE = 141


class LazyGroup(click.Group):
    """Imports only the command that runs. A module keeps its own in the name `command`."""

    def __init__(self, name: str, modules: dict[str, str], **settings: Any) -> None:
        super().__init__(name, **settings)
        self.modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.modules:
            raise UsageError(f"no command {cmd_name!r}; {suggest(cmd_name, self.modules)}")
        command: click.Command = import_module(f"moot.cli.{self.modules[cmd_name]}").command
        return command


_COMMANDS = (
    "review merge show fix ask dismiss confirm stats init doctor trust hook mcp audit duck lab"
)
app = click.version_option(package_name="moot")(
    LazyGroup(
        "moot",
        {name: name for name in _COMMANDS.split()},
        help="Review changes with a council of isolated reviewers, and audit rewards.",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
)


def run(arguments: list[str]) -> int:
    """Run a command and give its exit code. Only a command's own result is ever 0 or 1."""
    try:
        # Not app.main(), which exits 1 on Ctrl-C or a closed pipe; here 1 means "block".
        with app.make_context("moot", arguments) as context:
            code: int = app.invoke(context) or 0
        sys.stdout.flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_USAGE
    except click.ClickException as error:
        return _fail(error.format_message(), BAD_USAGE)
    except (UsageError, StoreError) as error:
        return _fail(str(error), BAD_USAGE)
    except (KeyboardInterrupt, click.Abort):
        return _fail("interrupted", INTERRUPTED)
    except BrokenPipeError:
        # Or Python's own flush at exit would fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    except BaseException:  # noqa: BLE001 - nor may a stray sys.exit(0) or a native panic pass
        from moot.secrets import mask

        print(printable(mask(traceback.format_exc())), file=sys.stderr)
        return _fail("crashed, so there is no verdict; please report the trace above", CRASH)
    return code


def main() -> NoReturn:
    # Being told to stop unwinds like Ctrl-C, so that seats' own processes end too.
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(signal.Signals[name]) is signal.SIG_DFL:
            signal.signal(signal.Signals[name], signal.default_int_handler)
    # Imports make many objects that live to the end, and collecting them only slows a git hook.
    gc.set_threshold(250_000)
    code = CRASH
    try:
        code = run(sys.argv[1:])
    finally:
        gc.freeze()
        # If even the message can't be written, Python's own exit code would be 1.
        sys.exit(code)


def _fail(message: str, code: int) -> int:
    from moot.cli.output import tell

    tell(message)
    return code
