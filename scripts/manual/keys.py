"""The keys of mission and scenario files, from their schemas."""

import inspect
import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from isurus_core.mission.reading import Input, Inputs
from isurus_core.mission.schema import Mission
from isurus_sim.schema.simulation import Simulation
from manual import UndescribedError, code, table
from manual.comments import descriptions

Model = type[BaseModel]
Row = tuple[str, str, str, str]
# Each page says once what these mean.
_PLACES = "north", "east", "latitude", "longitude"
_KINDS = {bool: "true or false", str: "text", datetime: "a date and time"}
_LIMITS = {"ge": "from", "gt": "over", "le": "to", "lt": "to under"}
_PLAINLY_NONE = 1e7  # a greater limit only keeps out nonsense


def _parts(annotation: Any) -> Iterator[Any]:
    """An annotation, and all that is nested in it. Of a dictionary, only its values."""
    yield annotation
    inner = annotation.metadata if isinstance(annotation, FieldInfo) else get_args(annotation)
    for each in inner[get_origin(annotation) is dict :]:
        yield from _parts(each)


def _models(field: FieldInfo) -> list[Model]:
    classes = (each for each in _parts(field.annotation) if isinstance(each, type) and not get_args(each))
    return [each for each in classes if issubclass(each, BaseModel)]


def _number(value: float) -> str:
    return f"{value:.10g}"


def _takes(field: FieldInfo) -> str:
    parts = [*_parts(field.annotation), *field.metadata]
    origins = [get_origin(each) for each in parts]
    if dict in origins:
        return "entries by name"
    choices = [code([each]) for literal in parts if get_origin(literal) is Literal for each in get_args(literal)] or [
        words for kind, words in _KINDS.items() if kind in parts
    ]
    if float in parts or int in parts:
        limits = [(words, getattr(each, name, None)) for name, words in _LIMITS.items() for each in parts]
        stated = [f"{words} {_number(at)}" for words, at in limits if at is not None and abs(at) < _PLAINLY_NONE]
        choices.insert(0, " ".join(stated) or "a number")
    if tuple not in origins:
        return ", ".join(choices)
    most = next((f" of at most {each.max_length}" for each in field.metadata if hasattr(each, "max_length")), "")
    return f"a list{most}" + (f": {', '.join(choices)}" if choices else "")


def _default(field: FieldInfo, description: str) -> str:
    """A description that says what happens "Without it" stands in for a default that is only a placeholder."""
    if field.is_required():
        return "needed"
    value = field.default
    if isinstance(value, BaseModel):
        value = value.model_dump(exclude_unset=True)
    if value in (None, (), {}) or "Without it" in description:
        return ""
    if isinstance(value, datetime):
        return code([value.isoformat()])
    return _number(value) if type(value) in (int, float) else code([json.dumps(value).replace('"', "")])


def _declarations(model: Model, name: str) -> list[Model]:
    return [each for each in model.__mro__ if name in inspect.get_annotations(each)]


def _description(model: Model, name: str) -> str:
    """A key that is declared again for another default keeps its words."""
    if name == "STREAM":
        return "Where that stream is found, and what its fields mean. A topic's name alone will do."
    words = (
        descriptions(sys.modules[each.__module__]).get(f"{each.__name__}.{name}") for each in _declarations(model, name)
    )
    found = next(filter(None, words), "")
    if not found and name not in _PLACES:
        raise UndescribedError(f"the key {model.__name__}.{name} needs a comment that begins with #:")
    return found


def _driver(model: Model, name: str) -> str:
    """The instruments share a section, and some of its keys are one driver's own."""
    is_own = "driver" in model.model_fields and name in inspect.get_annotations(model)
    return f" for `{model.model_fields['driver'].default}`" if is_own else ""


def _fields(model: Model) -> dict[str, FieldInfo]:
    if model is Inputs:
        own = {name: field for name, field in model.model_fields.items() if field.annotation is not Input}
        return own | {"STREAM": model.model_fields["attitude"]}
    return model.model_fields


class _Table:
    """A key that several sections share has one row, to which the others refer."""

    def __init__(self) -> None:
        self._first_under: dict[tuple[Model, str], str] = {}

    def rows(self, model: Model, names: Iterable[str], prefix: str = "") -> Iterator[Row]:
        for name in names:
            field = _fields(model)[name]
            description = _description(model, name)
            by_name = ".NAME" * any(get_origin(each) is dict for each in _parts(field.annotation))
            path = prefix + name + by_name
            inner_rows = []
            remarks = [description]
            for inner in _models(field):
                new, referred = self._sorted(inner, path)
                remarks += referred if len(_models(field)) == 1 else []
                inner_rows += self.rows(inner, new, f"{path}.")
            yield (
                f"`{prefix}{name}`{_driver(model, name)}",
                _default(field, description),
                _takes(field),
                " ".join(remarks),
            )
            yield from inner_rows

    def _sorted(self, model: Model, path: str) -> tuple[list[str], list[str]]:
        """The keys that need a row, and sentences for the rest."""
        new = []
        elsewhere = defaultdict(list)
        for name in _fields(model):
            key = next(iter(_declarations(model, name)), model), name
            if not _description(model, name):
                elsewhere[""].append(name)
            elif key in self._first_under:
                elsewhere[f", as under `{self._first_under[key]}`"].append(name)
            else:
                self._first_under[key] = path
                new.append(name)
        return new, [f"It takes {code(names)}{where}." for where, names in elsewhere.items()]


def _table(model: Model, names: tuple[str, ...]) -> str:
    """A name that ends in a dot stands for the keys under it."""
    if names[0].endswith("."):
        [model] = _models(model.model_fields[names[0].rstrip(".")])
        names = tuple(_fields(model))
    return table(("Key", "Default", "Takes", "Meaning"), _Table().rows(model, names))


def of_mission(*names: str) -> str:
    return _table(Mission, names)


def of_scenario(*names: str) -> str:
    return _table(Simulation, names)
