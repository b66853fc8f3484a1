"""The keys of control have a torpedo's defaults. These are those of the other platforms."""

import math
from collections.abc import Mapping
from typing import Any

from isurus_core.mission.schema import Mission

CONTROL_DEFAULTS: Mapping[str, Mapping[str, Any]] = {
    "glider": {
        "cruise_speed": 0.33,
        "cruise_depth": 30.0,
        "seabed_clearance": 8.0,
        "guidance": {"lookahead": 500.0, "acceptance": 50.0},
        "surfacing": {"every": 3600.0, "stay": 240.0, "timeout": 900.0},
        "failsafe": {"max_sigma": 5000.0, "max_off_route": 3000.0},
        "autopilot": {
            "heading": {"p": 1.0, "i": 0.002},
            "pitch": {"p": 0.4, "i": 0.03},
            "max_pitch_deg": 26.0,
            "max_fin_deg": 25.0,
            "top_speed": 0.38,
        },
    },
    "hovering": {
        "cruise_speed": 0.4,
        "seabed_clearance": 1.0,
        "guidance": {"acceptance": 1.0},
        "autopilot": {
            "heading": {"p": 1.5, "i": 0.1, "d": 0.5},
            "depth": {"p": 0.8, "i": 0.05, "d": 0.3},
            "top_speed": 1.0,
        },
    },
}


def with_defaults(given: Any, defaults: Mapping[str, Any], levels: int = 2) -> Any:
    """What is not a section is left for the schema to judge."""
    if not isinstance(given, dict) or not levels:
        return given
    inner = {
        key: with_defaults(given[key], usual, levels - 1)
        for key, usual in defaults.items()
        if key in given and isinstance(usual, dict)
    }
    return {**defaults, **given, **inner}


def as_flown(mission: Mission) -> Mission:
    """With its platform's defaults for what it leaves open."""
    if mission.platform not in CONTROL_DEFAULTS:
        return mission
    keys = mission.model_dump(exclude_unset=True, include=set(Mission.model_fields))
    return Mission(**with_defaults(keys, CONTROL_DEFAULTS[mission.platform]))


def top_speed_mps(mission: Mission) -> float:
    """Of a mission as it is flown."""
    tuning = mission.autopilot
    by_propeller_mps = tuning.max_rpm * mission.speed_per_rpm
    return by_propeller_mps if mission.platform == "torpedo" else tuning.top_speed or by_propeller_mps


def glide_rad(mission: Mission) -> float:
    undulation = mission.undulation
    if undulation and "pitch_deg" in undulation.model_fields_set:
        return math.radians(undulation.pitch_deg)
    return math.radians(mission.autopilot.max_pitch_deg)
