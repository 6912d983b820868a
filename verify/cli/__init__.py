"""The `tdverify` command.

Each name in COMMANDS is a module of this package that defines a click command called `command`. Those modules
import numpy, sympy and numba inside the command's body, so that `tdverify --help` answers at once.
"""

import atexit
import gc
import os
import sys
import traceback
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

COMMANDS = ["list", "show", "lemmas", "check", "attack", "replay", "prove", "run", "book"]
# Python and click would give 1 for each of these, and 1 is kept for verdicts.
CRASHED, INTERRUPTED, CLOSED_PIPE = 70, 130, 141


class BadInput(click.ClickException):
    """Shown as one message on standard error, with exit status 2."""

    exit_code = 2

    def format_message(self) -> str:
        from verify.support.terminal import printable

        return printable(self.message)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails too
            ctx.exit(CLOSED_PIPE)
        except Exception as error:
            from tdcore import InputError

            if isinstance(error, OSError) and error.filename is not None:
                raise BadInput(f"{error.filename}: {error.strerror}") from error
            if isinstance(error, InputError):
                raise BadInput(str(error)) from error
            traceback.print_exc()
            ctx.exit(CRASHED)


@click.group(
    cls=Commands,
    commands={name: import_module(f"verify.cli.{name}").command for name in COMMANDS},
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="tdverify")
def main() -> None:
    """Prove, attack and run the worst-case guarantees of temporal-difference prediction.

    Exit status: 0 when all is as expected, 1 for a refutation or an unexpected verdict, 2 for bad input.
    """
    gc.set_threshold(200_000, 50, 50)  # by default, a tenth of start-up goes on collecting garbage
    atexit.register(gc.freeze)  # and as much again at the end, when there is no point in it
    if isinstance(sys.stdout, TextIOWrapper):  # output redirected on Windows has no γ or ≤
        sys.stdout.reconfigure(errors="backslashreplace")
