"""From bytes to named series. A module or package here that has a `FORMAT` adds that kind of file."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from isurus_core.errors import InputError
from isurus_core.formats.format import Format


def formats_of(path: Path) -> list[Format]:
    """Those of the log at `path`. Tables come last, and always, since a mission may add one to any log."""
    if not path.exists():
        raise InputError(f"there is no log at {path}")
    names = sorted((module.name for module in iter_modules(__path__)), key=lambda name: name == "tables")
    modules = [import_module(f"{__name__}.{name}") for name in names]
    *others, tables = [module.FORMAT for module in modules if hasattr(module, "FORMAT")]
    found = [kind(path) for kind in others if kind.claims(path)]
    if not found and not tables.claims(path):
        raise InputError(f"{path} is not {', '.join(kind.about for kind in others)}, or {tables.about}")
    leading = [each for each in found if not each.stands_back]
    if len(leading) > 1:
        raise InputError(
            f"{path} holds the files of several vehicles: {'; '.join(each.about for each in leading)}. "
            "Give each a folder of its own, and name that"
        )
    for each in found:
        each.has_company = len(found) > 1
    return [*leading, *(each for each in found if each.stands_back), tables(path)]
