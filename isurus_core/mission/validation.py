"""Checks a file's keys against its schema: mends the slips that have one meaning, and explains the others."""

import difflib
import re
import reprlib
from collections.abc import Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from isurus_core.errors import InputError

Model = TypeVar("Model", bound=BaseModel)
_WANTED = {
    "model_type": "should hold `key: value` pairs",
    "tuple_type": "should be a list",
    "float_parsing": "should be a number",
}


def validate(model: type[Model], keys: dict[str, Any], source: str) -> Model:
    """`keys` as a `model`. Letter case and decimal commas are mended in place; any other fault is an InputError."""
    while True:
        try:
            return model.model_validate(keys)
        except ValidationError as error:
            faults = error.errors()
        if not [fault for fault in faults if _mend(model, keys, fault)]:
            # A misspelt key is also a missing one, and the spelling is the cause.
            fault = min(faults, key=lambda fault: fault["type"] != "extra_forbidden")
            raise InputError(f"{source}: {_explain(model, keys, fault)}")


def _locate(keys: Any, location: Sequence[str | int]) -> tuple[Any, list[Any]]:
    """The innermost container on the way to a fault, and the steps that the file really has."""
    parent, steps = None, []
    for step in location:
        if step in (keys if isinstance(keys, dict) else range(len(keys)) if isinstance(keys, list) else ()):
            parent, keys = keys, keys[step]
            steps.append(step)
    return parent, steps


def _models(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models(argument)]


def _known_keys(model: type[BaseModel], steps: Sequence[Any]) -> list[str]:
    models = [model]
    for step in steps:
        named = [each.model_fields[step] for each in models if step in each.model_fields]
        models = [inner for field in named for inner in _models(field.annotation)] or models
    return [name for each in models for name in each.model_fields]


def _mend(model: type[BaseModel], keys: dict[str, Any], fault: ErrorDetails) -> bool:
    parent, steps = _locate(keys, fault["loc"])
    if not steps or parent[steps[-1]] is not fault["input"]:
        return False
    key, value = steps[-1], fault["input"]
    if fault["type"] == "extra_forbidden":
        spelt = re.sub(r"[\s-]+", "_", key.strip().lower())
        if key != fault["loc"][-1] or spelt in parent or spelt not in _known_keys(model, steps[:-1]):
            return False
        parent[spelt] = parent.pop(key)
    elif value is None and fault["type"] in ("model_type", "tuple_type", "dict_type") and isinstance(parent, dict):
        # A heading with nothing under it.
        del parent[key]
    elif fault["type"] == "literal_error" and isinstance(value, str) and repr(value.lower()) in fault["msg"]:
        parent[key] = value.lower()
        return value != value.lower()
    elif fault["type"] == "literal_error" and isinstance(value, str) and re.fullmatch("[0-9]{1,9}", value):
        parent[key] = int(value)
    elif fault["type"] == "float_parsing" and re.fullmatch(r"[-+]?(?![1-9]\d{0,2},\d{3}$)\d+,\d+", str(value)):
        parent[key] = float(value.replace(",", "."))
    else:
        return False
    return True


def _hint(key: str, known: Sequence[str]) -> str:
    """For a key that is none of the known ones."""
    name, colon, value = key.partition(":")
    if colon and name.lower() in known:
        return f"put a space after the colon, as in {name}: {value}"
    first, *inner = key.split(".")
    if inner and first.lower() in known:  # only at the file's top may a key be a path
        return f"nest its parts, as in {first}: {''.join(f'{{{part}: ' for part in inner)}...{'}' * len(inner)}"
    if nearest := difflib.get_close_matches(key.lower(), known, n=1):
        return f"the nearest known key is {nearest[0]}"
    return f"the known keys there are {', '.join(sorted(set(known)))}"


def _explain(model: type[BaseModel], keys: dict[str, Any], fault: ErrorDetails) -> str:
    _, steps = _locate(keys, fault["loc"])
    where = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    value = fault["input"]
    if fault["type"] == "extra_forbidden":
        key = str(fault["loc"][-1])
        if key.isdigit():
            return f"{where}: a decimal comma splits a number inside {{ }}; write a decimal point"
        known = _known_keys(model, steps[:-1])
        return f"{where} is given twice" if key.lower() in known else f"unknown key {where}; {_hint(key, known)}"
    if fault["type"] == "missing":
        return f"{where or 'the file'} needs the key {fault['loc'][-1]}"
    if value is None:
        return f"{where} has no value"
    if where == "format":
        return f"format {reprlib.repr(value)} is not known to this release of Isurus, which reads format 1"
    if fault["type"] == "too_long":
        return f"{where} has {len(value):,} entries, and the limit is {fault['ctx']['max_length']:,}"
    if fault["type"] == "value_error":
        reason = fault["msg"].removeprefix("Value error, ")
    elif fault["type"] == "float_parsing" and "," in str(value):
        reason = f"{reprlib.repr(value)} is ambiguous; write it with a decimal point and no other mark"
    else:
        reason = f"{_WANTED.get(fault['type'], fault['msg'].removeprefix('Input '))}, not {reprlib.repr(value)}"
    return f"{where}: {reason}" if where else reason
