"""Keeps the folders of the user's machine out of results, which are handed on."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

_FILE_KEYS = ("file", "message_files", "chart")  # of a mission or a scenario
_AT_START = r"(?<![^\s'\"(\[=])"
_FOLDERS = r"(?:[^\s/'\"]+/)*"
_ABSOLUTE = re.compile(rf"{_AT_START}(/[^\s/'\"]+)/{_FOLDERS}")


def without_folders(text: str, inputs: Iterable[Path] = ()) -> str:
    """Each path is cut to its last name. The folders above `inputs` are known even if their names hold spaces."""
    text = _cut(text, [folder for path in _spellings(inputs) for folder in (path, *path.parents)])
    # A topic's name looks like a path, but begins with no folder of this machine.
    return _ABSOLUTE.sub(lambda found: "" if Path(found[1]).is_dir() else found[0], text)


def _spellings(paths: Iterable[Path]) -> set[Path]:
    return {form for path in paths for form in (path, path.absolute(), path.resolve())}


def _cut(text: str, folders: list[Path]) -> str:
    longest_first = sorted({f"{folder}/" for folder in folders if folder.name}, key=len, reverse=True)
    known = "|".join(map(re.escape, longest_first)) or "(?!)"
    return re.sub(rf"{_AT_START}(?:{known}){_FOLDERS}(?=[^\s,])", "", text)


def with_names_only(keys: Any) -> Any:
    """The keys of a mission, as a record of what was used."""
    return _with_paths(keys, (*_FILE_KEYS, "port"), _last_name)


def as_seen_from(folder: Path, keys: Any) -> Any:
    """The keys of a mission or a scenario that is to lie in `folder`, from where its files must still be found."""
    home = folder.resolve()
    # Not the tables under `inputs`, which are named from the log's folder.
    moved = _with_paths(keys, _FILE_KEYS, lambda path: os.path.relpath(path, home) if path.startswith("/") else path)
    return moved | {name: keys[name] for name in ("inputs",) if name in keys}


def as_seen_from_anywhere(keys: dict[str, Any]) -> dict[str, Any]:
    """The keys of a mission that lies in no folder, and so names its files from the working one."""
    moved = _with_paths(keys, _FILE_KEYS, lambda path: str(Path(path).absolute()))
    return moved | {name: keys[name] for name in keys if name.lower().startswith("inputs")}


def _last_name(path: str) -> str:
    is_outside = path.startswith(("/", "~", "..")) and not path.startswith("/dev/")
    return Path(path).name if is_outside else path


def _with_paths(keys: Any, names: tuple[str, ...], change: Callable[[str], str], is_path: bool = False) -> Any:
    if isinstance(keys, dict):
        return {name: _with_paths(value, names, change, name in names) for name, value in keys.items()}
    if isinstance(keys, list | tuple):
        return [_with_paths(value, names, change, is_path) for value in keys]
    return change(keys) if is_path and isinstance(keys, str) else keys
