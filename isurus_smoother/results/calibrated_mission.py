"""The mission with what the dive taught, for the next dive with the same vehicle and beacons."""

import math
import textwrap
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

import numpy as np

from isurus_core.frames import ellipse
from isurus_core.ingest.calibrated import marks_of
from isurus_core.mission import Mission
from isurus_core.mission.calibration import MOST_DIVES, ROUTE_KEYS, Keys, changes
from isurus_core.mission.files import dump_yaml
from isurus_core.samples import RangeKind
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.folders import with_names_only
from isurus_smoother.results.verdict import doubts, has_restless_beacons
from isurus_smoother.solution import Parameter

FILE_NAME = "calibrated_mission.yaml"
COMPASS_TERMS = ("compass_bias", "deviation_sin", "deviation_cos", "deviation_sin_2", "deviation_cos_2")
_STRAYING, _STRAYED_M = ("beacon_moved", "beacon_drifts"), 5.0
# What may change from one dive to the next, as one sigma.
_WATER_MPS, _COMPASS_DEG, _DEVIATION_DEG, _HEAD_DEG = 5.0, 0.5, 0.2, 0.5


def write_calibrated_mission(path: Path, dive: Dive) -> None:
    path.write_text(as_text(*calibrated(dive)), encoding="utf-8")


def as_text(keys: Keys, remarks: list[str]) -> str:
    head = "".join(f"# {line}\n" for remark in remarks for line in textwrap.wrap(remark, 116))
    return head + dump_yaml({"format": 1} | keys)


def calibrated(dive: Dive) -> tuple[Keys, list[str]]:
    """The mission's keys, and sentences on what was done to them."""
    mission = dive.given_mission or dive.mission
    keys = mission.model_dump(mode="json", exclude_unset=True, exclude_none=True, include=set(Mission.model_fields))
    keys |= with_names_only({name: keys[name] for name in ("inputs", "message_files") if name in keys})
    remarks = [
        "It has no route, start or edits, since those belong to one dive. To fly with it, add the next dive's. When a"
        " log is smoothed with it, they come from that log's own mission."
    ]
    for name in (*ROUTE_KEYS, "edits"):
        keys.pop(name, None)
    if keys.pop("chart", None):
        remarks.append("Nor does it name the chart, which comes from that mission too, or from --chart.")
    earlier = keys.pop("calibrated_on", [])
    before = deepcopy(keys)
    keys.pop("start", None)
    if mission.message_files:
        remarks.append("Its message files are looked for from the folder that it lies in.")
    if "beacons" in keys:  # one that an edit moved has a row for each place, and the last counts
        latest = {_first_name(beacon["id"], mission): beacon for beacon in keys["beacons"]}
        keys["beacons"] = [beacon | {"id": name} for name, beacon in latest.items()]
        before["beacons"] = [beacon for beacon in before["beacons"] if beacon["id"] in latest]
    as_given, taught = deepcopy(keys), []
    if doubts(dive):
        why = "the dive's uncertainty is not believed"
    elif dive.solution.method == "paper":
        why = "the paper's method calibrates nothing"
    else:
        why, taught = (
            "the dive determined none of its keys",
            [*_beacons(keys, dive), *_sound_speed(keys, dive, mission)],
        )
        _instruments(keys, dive, mission)
    opening = (
        "This is the mission with what the dive determined, for the next dive. Each sigma is one standard deviation,"
        " widened for what may change until then. Its last key keeps a log from counting twice, so leave that as it is."
    )
    if keys == as_given:
        opening = f"This is the mission as it was given, because {why}."
    this_dive = marks_of(dive.log) | {"changes": list(changes(before, deepcopy(keys)))}
    return keys | {"calibrated_on": [*earlier, this_dive][-MOST_DIVES:]}, [opening, *taught, *remarks]


def head_angles(dive: Dive) -> dict[str, dict[str, Parameter]]:
    """What to add to the yaw, pitch and roll of each USBL head, by its beacon's id; the vehicle's own has none."""
    parameters, bearings = dive.solution.calibration.parameters, dive.solution.bearings
    ids = [beacon.id for beacon in dive.mission.beacons if bearings and beacon.id in bearings.beacon]
    several = {name: f"_{name}" for name in ids if f"usbl_yaw_{name}" in parameters}
    used = [name for name in ids if bearings and bearings.accepted[bearings.beacon == name].any()] or ids
    one = {"" if dive.mission.usbl_head == "vehicle" else used[0]: ""} if "usbl_yaw" in parameters else {}
    return {
        name: {angle: parameters[f"usbl_{angle}{suffix}"] for angle in ("yaw", "pitch", "roll")}
        for name, suffix in (several or one).items()
    }


def _first_name(name: str, mission: Mission) -> str:
    before = name.rpartition("#")[0]
    return before if any(move.id == before for move in mission.edits.moved_beacons) else name


def _rounded(sigma: float) -> float:
    return float(f"{sigma:.2g}")


def _next_sigma(found: Parameter, change: float, dive: Dive) -> float:
    """A term that was stated truly is not known less well than before."""
    sigma = math.hypot(found.sigma * dive.solution.widened_by, change)
    return _rounded(min(sigma, max(found.prior_sigma, found.sigma)))


def _beacons(keys: Keys, dive: Dive) -> Iterator[str]:
    found = {_first_name(name, dive.mission): one for name, one in dive.solution.calibration.beacons.items()}
    # The beacons share most of their error, and a mission takes them to be independent: this factor covers that.
    shared = math.sqrt(len(found)) * dive.solution.widened_by
    restless = has_restless_beacons(dive)
    named = [name for finding in dive.findings if finding.code in _STRAYING for name in finding.beacons]
    strayed = sorted({_first_name(name, dive.mission) for name in named})
    stated = {_first_name(beacon.id, dive.mission): beacon for beacon in dive.mission.beacons}
    for beacon in keys.get("beacons", ()):
        if (place := found.get(beacon["id"])) is None:
            continue
        given, own_m = stated[beacon["id"]], float(ellipse(place.cov_ne_m2)[0])
        sigma_m = min(shared * own_m, max(given.sigma, own_m))
        beacon.pop("latitude", None), beacon.pop("longitude", None)
        beacon |= {"north": round(float(place.north_m), 3), "east": round(float(place.east_m), 3)}
        beacon |= {"depth": round(place.depth_m, 2), "sigma": _rounded(max(sigma_m, given.sigma * restless))}
        if beacon["id"] in strayed:  # what moved it once may move it again
            beacon["sigma"] = max(beacon["sigma"], _STRAYED_M)
        if not {"depth", "depth_sigma"} & given.model_fields_set:
            beacon["depth_sigma"] = _rounded(max(shared * place.depth_sigma_m, given.depth_sigma))
        elif (doubt_m := abs(place.depth_m - given.depth) / 4) > given.depth_sigma:
            beacon["depth_sigma"] = _rounded(doubt_m)
    if strayed:
        yield (
            f"Survey in again each beacon that moved during the dive: {', '.join(strayed)}. Its last place is given"
            f" here, with a sigma of at least {_STRAYED_M:g} m."
        )
    if found.keys() - strayed:
        whose = "other beacons'" if strayed else "beacons'"
        yield f"The {whose} places hold until they are lifted. Their sigmas allow for the error that they share."


def _sound_speed(keys: Keys, dive: Dive, given: Mission) -> Iterator[str]:
    found = dive.solution.calibration.parameters["sound_speed"]
    if not found.determined:
        return
    layered = dive.mission.sound_speed_profile or any(one.code == "sound_speed_profile" for one in dive.findings)
    if len(dive.log.usbl) or np.any(dive.log.ranges.kind == RangeKind.RANGE):
        yield (
            f"The sound speed stays at {given.sound_speed:g} m/s, since the log's ranges were computed with that."
            f" The dive found {found.value:.1f} m/s: change it here only if you also change it in the instrument."
        )
    elif layered or not 1300 <= found.value <= 1700:
        yield f"The sound speed is as it was given: the {found.value:.1f} m/s found holds only for these depths."
    else:
        keys |= {"sound_speed": round(found.value, 1), "sound_speed_sigma": _next_sigma(found, _WATER_MPS, dive)}


def _instruments(keys: Keys, dive: Dive, given: Mission) -> None:
    parameters = dive.solution.calibration.parameters
    determined = {name: found for name, found in parameters.items() if found.determined}
    if (speed := determined.get("speed_per_rpm")) and 0 < speed.value <= 1:
        keys["speed_per_rpm"] = float(f"{speed.value:.4g}")
    if determined.keys() & COMPASS_TERMS:
        terms, changes_deg = [parameters[name] for name in COMPASS_TERMS], [_COMPASS_DEG] + [_DEVIATION_DEG] * 4
        keys["compass_curve"] = {
            "correction_deg": [round(term.value, 2) for term in terms],
            "sigma_deg": [_next_sigma(term, change, dive) for term, change in zip(terms, changes_deg, strict=True)],
        }
    if "dvl_yaw" in determined:
        _turn(keys.setdefault("mounts", {}).setdefault("dvl", {}), {"yaw": determined["dvl_yaw"]})
    heads = head_angles(dive)
    for name, angles in heads.items():
        if name:
            _turn(next(one for one in keys["beacons"] if one["id"] == name).setdefault("mount", {}), angles)
        else:
            _turn(keys.setdefault("mounts", {}).setdefault("usbl", {}), angles)
    if heads:  # the estimator takes the sigma of pitch and of roll to be half of this key
        sigmas_deg = [
            _next_sigma(found, _HEAD_DEG, dive) * (1 if angle == "yaw" else 2)
            for angles in heads.values()
            for angle, found in angles.items()
        ]
        if max(sigmas_deg) < given.quality.usbl.alignment_deg:
            keys.setdefault("quality", {}).setdefault("usbl", {})["alignment_deg"] = max(sigmas_deg)


def _turn(mount: Keys, angles: dict[str, Parameter]) -> None:
    for angle, found in angles.items():
        if found.determined:
            mount[f"{angle}_deg"] = round(mount.get(f"{angle}_deg", 0.0) + found.value, 2)
