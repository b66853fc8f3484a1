"""The commands and their options, as `--help` gives them."""

import importlib
import pkgutil
from typing import Any

import typer

from isurus_tools import commands
from manual import table


def _row(parameter: Any) -> tuple[str, str, str]:
    is_option = parameter.param_type_name == "option"
    name = f"{parameter.opts[0]} {parameter.metavar or ''}".strip() if is_option else parameter.metavar
    words, _, default = (parameter.help or "").partition("[default: ")
    if parameter.default not in (None, False):
        default = str(parameter.default)
    return f"`{name}`", "needed" if parameter.required else default.removesuffix("]"), words.strip()


def sections() -> str:
    parts = []
    for module in pkgutil.iter_modules(commands.__path__):
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command()(importlib.import_module(f"{commands.__name__}.{module.name}").command)
        command = typer.main.get_command(app)
        parts += [f"## `isurus {module.name.replace('_', '-')}`", command.help]
        if command.params:
            parts.append(table(("Argument", "Default", "Meaning"), map(_row, command.params)))
    return "\n\n".join(parts)
