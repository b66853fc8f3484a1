"""Finds a message type's fields: in the bag, else in the user's files, else among those that everyone has."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore

from isurus_core.errors import InputError
from isurus_core.messages.definitions import own_definitions
from isurus_core.mission.files import read_text
from isurus_core.streams.velocity import DVL_TYPE

Types = dict[str, Any]  # rosbags' descriptions: the constants and the fields of each type

_DVL_FIELDS = """std_msgs/Header header, uint8 velocity_mode, uint8 dvl_type, geometry_msgs/Vector3 velocity,
float64[9] velocity_covar, float64 altitude, float64 course_gnd, float64 speed_gnd, uint8 num_good_beams,
float32 sound_speed, bool beam_ranges_valid, bool beam_velocities_valid, geometry_msgs/Vector3[4] beam_unit_vec,
float64[4] range, float32[4] range_covar, float32[4] beam_quality, float32[4] beam_velocity,
float32[4] beam_velocity_covar"""
_MAX_DEPTH = 32


@cache
def _standard() -> Types:
    # Bags have held their definitions since Iron, so one without them is Humble's or older.
    return get_typestore(Stores.ROS2_HUMBLE).fielddefs


def is_standard(name: str) -> bool:
    return name in _standard()


def _parse(text: str, name: str) -> Types:
    try:
        if "\nIDL: " in text:
            parts = re.split(r"={80}\nIDL: .*\n", text)[1:]
            return {key: value for part in parts for key, value in get_types_from_idl(part).items()}
        return get_types_from_msg(re.sub(r"(?m)^[ \t]*#.*\n", "", text), name)
    except (TypesysError, ValueError, RecursionError):
        raise InputError(f"the definition of {name} is not valid; name a good one under message_files") from None


class Definitions:
    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._files: list[Path] = []
        for path in paths:
            found = sorted(path.rglob("*.msg")) if path.is_dir() else [path]
            if not found or not found[0].is_file():
                raise InputError(f"message_files: there is no .msg file at {path}")
            self._files += found

    def resolve(self, name: str, stored: str) -> Types:
        """The type and all that it uses. `stored` is the bag's definition of it, or empty."""
        try:
            types = _parse(stored, name) if stored.strip() else {}
        except InputError:
            if not self._file(name):
                raise
            types = {}
        done: set[str] = set()

        def visit(name: str, depth: int) -> None:
            if depth > _MAX_DEPTH:
                raise InputError(f"the type {name} contains itself")
            if name not in types:
                types[name] = self._find(name)
            for _, (kind, about) in types[name][1]:
                kind, about = about[0] if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE) else (kind, about)
                if kind == Nodetype.NAME and about not in done:
                    visit(about, depth + 1)
            done.add(name)

        visit(name, 0)
        return types

    def _file(self, name: str) -> Path | None:
        package = name.split("/")[0]
        stem = name.split("/")[-1]
        named = [path for path in self._files if path.stem == stem]
        in_package = [path for path in named if package in path.parts]
        # A lab's own Range.msg is not that of sensor_msgs.
        return next(iter(in_package or (named if named and name not in _standard() else [])), None)

    def _find(self, name: str) -> Any:
        if path := self._file(name):
            return _parse(read_text(path), name)[name]
        if name in _standard():
            return _standard()[name]
        if text := re.sub(r",\s", "\n", _DVL_FIELDS) if name == DVL_TYPE else own_definitions().get(name):
            return _parse(text, name)[name]
        raise InputError(f"the bag does not define {name}; name its .msg file under message_files in the mission file")
