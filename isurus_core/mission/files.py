"""Mission and scenario files, to and from YAML."""

import difflib
import re
import reprlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from isurus_core.errors import InputError
from isurus_core.mission.schema import Mission

Model = TypeVar("Model", bound=BaseModel)
MAX_CHARACTERS = 1_000_000
_MAX_VALUES = 200_000  # with every alias written out
_TAG = "tag:yaml.org,2002:"


class _Written(float):
    """A number that is still `1.10` where text is wanted, as for a beacon's id."""

    text: str

    def __str__(self) -> str:
        return self.text


class _Loader(yaml.SafeLoader):
    """Without YAML 1.1's guesses, by which 010 is 8, 1:30 is 90 and NO is false. The schema converts instead."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_written(self, node: yaml.ScalarNode) -> float:
        number = _Written(node.value)
        number.text = node.value
        return number


for _kind, _pattern in {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "0|-?[1-9][0-9]*",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(f"(?:{_pattern})$"), None)
_Loader.add_constructor(_TAG + "float", _Loader.construct_written)


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def parse_yaml(text: str, source: str) -> dict[str, Any]:
    """The keys and values of a file."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{source} is longer than the limit of {MAX_CHARACTERS:,} characters")
    # Text pasted from a document brings these, and YAML takes neither for what it looks like.
    text = text.replace("\N{NO-BREAK SPACE}", " ").replace("\N{MINUS SIGN}", "-")
    try:
        keys = yaml.load(re.sub(r"(?<=\S)\t+", " ", text), _Loader)
        if keys is not None and not isinstance(keys, dict):
            raise InputError(f"{source} must hold lines of the form `key: value`")
        return _plain(keys or {}, iter(range(_MAX_VALUES)))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "\\t" in str(error.problem) else ""
        raise InputError(f"{source}{line}: {error.problem}{hint}") from None
    except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:
        raise InputError(f"{source} is not YAML: {str(error).splitlines()[0]}") from None
    except (RecursionError, StopIteration):
        raise InputError(f"{source} is nested too deeply, or holds over {_MAX_VALUES:,} values") from None


def _plain(value: Any, allowance: Iterator[int]) -> Any:
    """A copy with no shared parts, and text for keys."""
    next(allowance)
    if isinstance(value, dict):
        return {str(key): _plain(item, allowance) for key, item in value.items()}
    return [_plain(item, allowance) for item in value] if isinstance(value, list) else value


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
    elif fault["type"] == "float_parsing" and re.fullmatch(r"[-+]?(?![1-9]\d{0,2},\d{3}$)\d+,\d+", str(value)):
        parent[key] = float(value.replace(",", "."))
    else:
        return False
    return True


def _explain(model: type[BaseModel], keys: dict[str, Any], fault: ErrorDetails) -> str:
    _, steps = _locate(keys, fault["loc"])
    where = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    value = fault["input"]
    if fault["type"] == "extra_forbidden":
        key = str(fault["loc"][-1])
        if key.isdigit():
            return f"{where}: a decimal comma splits a number inside {{ }}; write a decimal point"
        nearest = difflib.get_close_matches(key.lower(), _known_keys(model, steps[:-1]), n=1, cutoff=0)
        if key.lower() in nearest:
            return f"{where} is given twice"
        return f"unknown key {where}" + "".join(f"; the nearest known key is {name}" for name in nearest)
    if fault["type"] == "missing":
        return f"{where or 'the file'} needs the key {fault['loc'][-1]}"
    if value is None:
        return f"{where} has no value"
    if where == "format":
        return f"format {reprlib.repr(value)} is not known to this release of Isurus, which reads format 1"
    if fault["type"] == "value_error":
        reason = fault["msg"].removeprefix("Value error, ")
    elif fault["type"] == "float_parsing" and "," in str(value):
        reason = f"{reprlib.repr(value)} is ambiguous; write it with a decimal point and no other mark"
    else:
        wanted = {"model_type": "should hold `key: value` pairs", "tuple_type": "should be a list"}
        reason = f"{wanted.get(fault['type'], fault['msg'].removeprefix('Input '))}, not {reprlib.repr(value)}"
    return f"{where}: {reason}" if where else reason


def parse_model(model: type[Model], text: str, source: str) -> Model:
    """`text` as a `model`, or one message that names `source` and the key at fault."""
    return validate(model, parse_yaml(text, source), source)


def parse_mission(text: str, source: str = "the mission") -> Mission:
    """A scenario will do: what only the simulator may know is left out."""
    keys = {key: value for key, value in parse_yaml(text, source).items() if key.lower() != "simulation"}
    return validate(Mission, keys, source)


def load_mission(path: Path) -> Mission:
    return parse_mission(read_text(path), str(path))


def dump_mission(mission: Mission) -> str:
    """The keys that were given, so that a default stays a default."""
    keys = mission.model_dump(mode="json", exclude_unset=True, exclude_none=True, include=set(Mission.model_fields))
    return yaml.safe_dump({"format": 1} | keys, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)
