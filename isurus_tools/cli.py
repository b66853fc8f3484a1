"""The `isurus` command."""

import atexit
import gc
import importlib
import pkgutil
import sys
from typing import Annotated

import typer

from isurus_core import __version__
from isurus_core.errors import IsurusError, out_of_memory
from isurus_core.threads import keep_to_one_thread
from isurus_tools import commands


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"isurus {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Simulate, diagnose and smooth AUV surveys."""


def _tune_this_process() -> None:
    keep_to_one_thread()
    # Imports make a million objects that stay. Searching them for garbage, then and at the exit, takes half a second.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def main() -> None:
    _tune_this_process()
    app = typer.Typer(callback=_options, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    modules = {module.name.replace("_", "-"): module.name for module in pkgutil.iter_modules(commands.__path__)}
    for name in modules.keys() & sys.argv[1:2] or modules:  # Typer takes its time over each
        command = importlib.import_module(f"{commands.__name__}.{modules[name]}").command
        first_sentence = (command.__doc__ or "").partition(".")[0] + "."  # else the list of commands cuts it short
        app.command(name, short_help=first_sentence)(command)
    try:
        try:
            app(prog_name="isurus")
        except MemoryError:
            raise out_of_memory() from None
    except (IsurusError, OSError) as error:
        print(f"isurus: {error}", file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, IsurusError) else 2)
