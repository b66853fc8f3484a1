"""Times as a page gives them, and the plain names of what the estimator calibrates."""

import math
import re
from datetime import datetime, timezone
from typing import NamedTuple


class Term(NamedTuple):
    name: str
    meaning: str = ""  # which way its sign goes, and what to do with it


_IN_CURVE = "One term of the compass's curve."
_TERMS = {
    "sound_speed": Term("Sound speed", "The mean along the paths of the pings."),
    "speed_per_rpm": Term("Speed per rpm", "Through the water."),
    "compass_bias": Term(
        "Compass correction",
        "The mean of the compass's curve. Add the curve to the reading; or this instead, where one number must do.",
    ),
    "gyro_final_offset": Term("Gyro correction at the end", "Add it to the reading."),
    "gyro_drift": Term("Gyro drift", "The rate at which the correction grows."),
    "gyro_scale_error": Term("Gyro scale correction", "Add it to each turn that the gyro measures."),
    "dvl_scale_error": Term("DVL scale correction", "Add it to the DVL's speeds."),
    "dvl_yaw": Term("DVL alignment", "Add it to the yaw of its mount. Positive is to starboard."),
    "dvl_forward_offset": Term("DVL lever arm", "What turns show, beyond its mount."),
    "current_shear_north": Term("Northward current shear", "Its growth with depth."),
    "current_shear_east": Term("Eastward current shear", "Its growth with depth."),
    "turn_speed_loss": Term("Speed lost in turns"),
    "turn_speed_loss_squared": Term("Speed lost in sharp turns"),
    "speed_lag": Term("Lag of the speed behind the propeller"),
    "sideslip": Term("Sideslip in turns"),
    "course_lead": Term("Lead of the course over the compass"),
    "deviation_sin": Term("Deviation, sine of the heading", _IN_CURVE),
    "deviation_cos": Term("Deviation, cosine of the heading", _IN_CURVE),
    "deviation_sin_2": Term("Deviation, sine of twice the heading", _IN_CURVE),
    "deviation_cos_2": Term("Deviation, cosine of twice the heading", _IN_CURVE),
    "range_offset": Term("Range offset", "Positive if all ranges read long."),
    "clock_offset": Term("Clock offset at the end", "Positive if the vehicle's clock is ahead of the beacons'."),
    "clock_drift": Term("Clock drift", "Positive if the vehicle's clock gains."),
    "fix_latency": Term("Latency of the fixes", "Positive if they are stamped late."),
    "angle_of_attack": Term("Angle of attack", "By which the glide is steeper than the pitch."),
    "thrust_speed_forward": Term("Speed at full thrust ahead"),
    "thrust_speed_starboard": Term("Speed at full thrust to starboard"),
}
_NOISES = {
    "water": "Motion through the water",
    "turn": "Motion in turns",
    "surface": "Motion at the surface",
    "current": "Change of the current",
    "current_rate": "Trend of the current",
    "heading": "Wander of the heading",
    "carried": "Speed while carried",
    "range": "Ranges",
    "range_slow": "Slow error of the ranges",
    "moving_range": "Ranges to moving beacons",
    "bearing": "Bearings",
    "elevation": "Elevations",
    "boat_compass": "Slow error of the boat's compass",
    "sound_speed": "Change of the sound speed",
    "clock": "Wander of the clock",
    "hover": "Motion while hovering",
    "hover_brief": "Brief changes of velocity",
    "hover_lasting": "Lasting changes of velocity",
    "hover_ahead": "Changes of speed ahead",
    "glide": "Motion while gliding",
    "inflection": "Motion at inflections",
    "half_daily_tide": "Half-daily tidal stream",
    "daily_tide": "Daily tidal stream",
    "upper_layer": "Flow of the top 15 m",
    "middle_layer": "Flow of the top 100 m",
    "deep_layer": "Flow of the top 500 m",
    "gusts_afloat": "Changes of the drift afloat",
}
# Those whose code does not read as what was found.
_FINDINGS = {
    "ambiguous_track": "a mirror track fits too",
    "astern": "the vehicle went astern",
    "beacon_depth": "a beacon's depth is wrong",
    "beacon_moved": "a beacon was dragged",
    "carried": "the vehicle was carried or towed",
    "depth_offset": "the depth cell is off",
    "false_ranges": "a run of false ranges",
    "gnss_bias": "the GNSS is displaced",
    "range_clock": "the ranges' clock is off",
    "range_offset": "the ranges read long or short",
    "reflected_path": "a beacon was heard by an echo",
    "sound_speed_profile": "the water is layered",
}
_UNIT_WORDS = {
    "sqrt_": "√",
    "mps2": "m/s²",
    "mps": "m/s",
    "radps": "rad/s",
    "per_sigma": "× the stated sigma",
    "share": "of itself",
}
_ACRONYMS = re.compile(r"\b(dvl|gnss|usbl)\b", re.I)


def term(key: str) -> Term:
    return _TERMS.get(key) or Term(in_words(key))


def finding_name(code: str) -> str:
    return _FINDINGS.get(code) or in_words(code, capital=False)


def noise(key: str) -> tuple[str, str]:
    """The name and the unit of a noise level, whose key ends in its unit."""
    name, unit = (re.split(r"_(?=(?:m|mps2?|rad|per_sigma|share)(?:_|$))", key, maxsplit=1) + [""])[:2]  # noqa: RUF005
    for short, words in _UNIT_WORDS.items():
        unit = unit.replace(short, words)
    return _NOISES.get(name) or in_words(name).replace(" white", ", noise").replace(
        " slow", ", slow error"
    ), unit.replace("_", " ")


def in_words(key: str, capital: bool = True) -> str:
    words = key.replace("_", " ")
    return _ACRONYMS.sub(lambda word: word[0].upper(), words[0].upper() + words[1:] if capital else words)


def clock(unix_s: float) -> str:
    return f"{datetime.fromtimestamp(round(unix_s), timezone.utc):%H:%M:%S}"


def moment(time_s: float, start_s: float | None) -> str:
    """Of a long log, to the minute. `start_s` is its Unix time at 0, if it has dates."""
    if start_s is not None:
        return f"{datetime.fromtimestamp(start_s + time_s, timezone.utc):%Y-%m-%d %H:%M}"
    hours, minutes = divmod(int(time_s // 60), 60)
    return f"{hours // 24} d {hours % 24:02d}:{minutes:02d}"


def with_sigma(value: float, sigma: float, unit: str, signed: bool = False) -> str:
    unit = {"deg": "°", "deg/h": " °/h", "per (rad/s)^2": " per (rad/s)²"}.get(unit, f" {unit}")
    if not 0 < sigma < math.inf:
        return f"{value:.6g}{unit}".strip()
    digits = min(max(1 - math.floor(math.log10(sigma)), 0), 9)
    shown = round(value, digits) + 0.0
    return f"{shown:{'+' * (signed and shown != 0)}.{digits}f} ± {sigma:.{digits}f}{unit}".strip().replace("-", "−")
