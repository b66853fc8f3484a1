"""Mission and scenario files, to and from YAML."""

from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from isurus_core.errors import InputError
from isurus_core.mission.schema import Mission

Model = TypeVar("Model", bound=BaseModel)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {path}: {error}") from None


def parse_model(model: type[Model], text: str, source: str) -> Model:
    """`text` as a `model`, or one message that names `source` and the key at fault."""
    try:
        return model.model_validate(yaml.safe_load(text) or {})
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not YAML: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{source}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def parse_mission(text: str, source: str = "the mission") -> Mission:
    return parse_model(Mission, text, source)


def load_mission(path: Path) -> Mission:
    return parse_mission(read_text(path), str(path))


def dump_mission(mission: Mission) -> str:
    """The keys that were given, so that a default stays a default."""
    keys = mission.model_dump(mode="json", exclude_unset=True, exclude_none=True, include=set(Mission.model_fields))
    return yaml.safe_dump({"format": 1} | keys, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)
