"""Mission and scenario files, to and from YAML."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import yaml

from isurus_core.errors import InputError
from isurus_core.mission.schema import Mission
from isurus_core.mission.validation import Model, validate
from isurus_core.text import open_text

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
        seen: dict[str, yaml.Node] = {}
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode):
                if (earlier := seen.get(key.value)) is not None:
                    are_lists = isinstance(earlier, yaml.SequenceNode) and isinstance(value, yaml.SequenceNode)
                    # The lines that a report gives are pasted one after another.
                    if not (are_lists and key.value.startswith("edits.")):
                        raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
                    value.value = [*earlier.value, *value.value][:_MAX_VALUES]
                seen[key.value] = value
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
    if path.is_file() and path.stat().st_size > 4 * MAX_CHARACTERS:
        raise InputError(f"{path} is longer than the limit of {MAX_CHARACTERS:,} characters")
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if not text.strip():
        raise InputError(f"{path} is empty")
    return text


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


def parse_keys(text: str, source: str) -> dict[str, Any]:
    """A line such as `inputs.depth.fields: {...}`, as a cure prints it, adds to what the file says there."""
    keys = parse_yaml(text, source)
    nested = {key: value for key, value in keys.items() if "." not in key}
    for path in [key for key in keys if "." in key]:
        value = keys[path]
        # The name of a clock may be that of a file.
        for part in reversed(
            path.split(".", 2 if path.startswith("edits.clocks.") and isinstance(value, dict) else -1)
        ):
            value = {part: value}
        nested = merged(nested, value)
    return nested


def merged(old: Any, new: Any, path: tuple[str, ...] = ()) -> Any:
    """The keys of a mission, with others on top. Lists of edits add up."""
    if path[:1] == ("edits",) and isinstance(old, list) and isinstance(new, list):
        return old + new
    if not isinstance(new, dict):
        return new
    if path[:1] == ("inputs",) and old is not None and not isinstance(old, dict):
        old = {"topic" if len(path) == 2 else "field": old}  # its short form
    if not isinstance(old, dict):
        return new
    return old | {key: merged(old.get(key), value, (*path, key)) for key, value in new.items()}


def _plain(value: Any, allowance: Iterator[int]) -> Any:
    """A copy with no shared parts, and text for keys."""
    next(allowance)
    if isinstance(value, dict):
        return {str(key): _plain(item, allowance) for key, item in value.items()}
    return [_plain(item, allowance) for item in value] if isinstance(value, list) else value


def parse_model(model: type[Model], text: str, source: str) -> Model:
    """`text` as a `model`, or one message that names `source` and the key at fault."""
    return validate(model, parse_keys(text, source), source)


def parse_mission(text: str, source: str = "the mission") -> Mission:
    """A scenario will do: what only the simulator may know is left out."""
    keys = {key: value for key, value in parse_keys(text, source).items() if key.lower() != "simulation"}
    return validate(Mission, keys, source)


def load_mission(path: Path) -> Mission:
    return parse_mission(read_text(path), str(path))


def dump_mission(mission: Mission) -> str:
    """The keys that were given, so that a default stays a default."""
    keys = mission.model_dump(mode="json", exclude_unset=True, exclude_none=True, include=set(Mission.model_fields))
    return dump_yaml({"format": 1} | keys)


def dump_yaml(keys: dict[str, Any]) -> str:
    return yaml.safe_dump(keys, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)
