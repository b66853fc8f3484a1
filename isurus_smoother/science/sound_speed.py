"""The sound speed over depth, from a measured profile instead of the mission's guess."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from isurus_core import seawater
from isurus_core.arrays import Floats
from isurus_core.errors import InputError, NoResultError
from isurus_core.findings import Finding
from isurus_core.ingest.depths import in_measured_water
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.mission.schema import ProfilePoint
from isurus_core.payload import Ctd
from isurus_core.samples import RangeKind
from isurus_smoother.science.cast import Profile, read_cast
from isurus_smoother.science.ctd import process_ctd

_FLOOR_MPS = 1.0  # the instrument, and water that differs between the profile's place and the beacons'
_UNSEEN_MPS_PER_M = 1.0  # a strong thermocline, where the profile does not reach
_UNSEEN_MOST_MPS = 15.0
_NATURAL_MPS, _SOUND_SHARE = (1400.0, 1600.0), 0.9
_AGREEING_SIGMAS = 3.0
_LAYERS = 200
_POINTS = 100


def vehicle_profile(log: Log, mission: Mission) -> Profile:
    ctd = log.payload.get("ctd")
    if not isinstance(ctd, Ctd):
        raise NoResultError("the log has no CTD samples, so --use-ctd cannot give a sound speed")
    table, _ = process_ctd(ctd, mission.science, mission.plane)
    depth_m = ctd.pressure_dbar * 100 / seawater.pressure_dbar(100.0)
    natural = (table["salinity"] < 50) & (table["temperature"] > -3) & (table["temperature"] < 42)
    speed_mps = np.where(natural, table["sound_speed"], np.nan)
    return Profile(np.where(depth_m > 0.5, depth_m, np.nan), speed_mps)  # above that, it may be in air


def with_measured_sound_speed(log: Log, mission: Mission, profile: Profile, source: str) -> tuple[Log, Mission]:
    """The mission gets the profile, through which each ping's ray is traced, and its mean along the dive's paths."""
    log = in_measured_water(log, mission, profile.column) if profile.column else log
    flown_m = np.percentile(log.depth.depth_m, np.linspace(2, 98, 25)) if len(log.depth) else np.zeros(1)
    beacons_m = np.array([beacon.depth for beacon in mission.beacons] or [np.median(flown_m)])
    path_m = np.linspace(flown_m[:, None], beacons_m[None, :], 50)
    depth_m, layer_mps = _layers(profile, path_m.max(), source)
    path_mps = 1 / np.mean(1 / np.interp(path_m, depth_m, layer_mps), axis=0)
    unseen_m = np.abs(path_m - np.clip(path_m, depth_m[0], depth_m[-1])).mean()
    speed_mps = round(float(path_mps.mean()), 2)
    sigma_mps = np.linalg.norm([_FLOOR_MPS, min(_UNSEEN_MPS_PER_M * unseen_m, _UNSEEN_MOST_MPS)])

    # A range in metres was computed with the mission's old sound speed, and must now be with its new one.
    scale = np.where(log.ranges.kind == RangeKind.RANGE, speed_mps / mission.sound_speed, 1.0)
    ranges = replace(log.ranges, value=log.ranges.value * scale, sigma=log.ranges.sigma * scale)
    usbl = replace(log.usbl, range_m=log.usbl.range_m * speed_mps / mission.sound_speed)
    message = (
        f"The sound speed's prior is {speed_mps:.1f} ± {sigma_mps:.1f} m/s, from {source}"
        f" ({depth_m[0]:.1f} to {depth_m[-1]:.1f} m deep), in place of the mission's {mission.sound_speed:g} m/s."
    )
    findings = (*log.findings, *profile.findings, Finding("sound_speed_measured", "info", message, ""))
    # The profile only bends the rays of the full method; the paper's takes the mean.
    kept = np.unique(np.linspace(0, np.searchsorted(depth_m[:-1], 1.1 * path_m.max()), _POINTS).round().astype(int))
    points = tuple(ProfilePoint(depth=depth_m[k], speed=layer_mps[k]) for k in kept)
    measured = {
        "sound_speed": speed_mps,
        "sound_speed_sigma": round(float(sigma_mps), 2),
        "sound_speed_profile": points,
    }
    return replace(log, ranges=ranges, usbl=usbl, findings=findings), mission.model_copy(update=measured)


def cast_beside(folder: Path) -> Path | None:
    """The one cast that lies in a log's folder."""
    casts = [file for file in folder.glob("*") if file.suffix.lower() == ".cnv" or file.name.lower() == "cast.csv"]
    return casts[0] if len(casts) == 1 else None


def with_own_sound_speed(log: Log, mission: Mission, cast: Path | None) -> tuple[Log, Mission, str]:
    """From the log's own cast or else its CTD, if that passes the checks; and which of them, or the mission, it is."""
    if not mission.beacons or mission.sound_speed_profile or mission.sound_speed_sigma <= _FLOOR_MPS:
        return log, mission, "mission"
    sources = {"cast": cast.name} if cast else {}
    sources |= {"ctd": "the vehicle's CTD"} if "ctd" in log.payload else {}
    for kind, source in sources.items():
        try:
            profile = read_cast(cast) if cast and kind == "cast" else vehicle_profile(log, mission)
            measured_log, measured = with_measured_sound_speed(log, mission, profile, source)
            doubt = _doubt(profile, mission, measured)
        except (InputError, NoResultError) as error:
            doubt = error.naming(cast) if cast else str(error)
        if doubt:
            message = f"The sound speed is not taken from {source}: {doubt}."
            finding = Finding("sound_speed_unused", "info", message, "`--cast` or `--use-ctd` takes it unchecked.")
            log = replace(log, findings=(*log.findings, finding))
        elif (
            measured.sound_speed_sigma < mission.sound_speed_sigma
            or "sound_speed_sigma" not in mission.model_fields_set
        ):
            return measured_log, measured, kind
    return log, mission, "mission"


def _doubt(profile: Profile, stated: Mission, measured: Mission) -> str:
    speed_mps = profile.sound_speed_mps[profile.depth_m >= 0]
    if np.mean((_NATURAL_MPS[0] < speed_mps) & (speed_mps < _NATURAL_MPS[1])) < _SOUND_SHARE:
        return "too many of its samples are of no natural water"
    allowed_mps = _AGREEING_SIGMAS * np.hypot(stated.sound_speed_sigma, measured.sound_speed_sigma)
    if "sound_speed" in stated.model_fields_set and abs(measured.sound_speed - stated.sound_speed) > allowed_mps:
        return f"it gives {measured.sound_speed:.0f} m/s, where the mission says {stated.sound_speed:g}"
    return ""


def _layers(profile: Profile, deepest_m: float, source: str) -> tuple[Floats, Floats]:
    """The median of each layer, from the top down."""
    known = (profile.depth_m >= 0) & (profile.depth_m <= 12_000) & (np.abs(profile.sound_speed_mps - 1500) < 200)
    if not known.any():
        raise NoResultError(f"{source} has no usable sample from under water, so it gives no sound speed")
    order = np.argsort(profile.depth_m[known])
    samples = np.c_[profile.depth_m[known], profile.sound_speed_mps[known]][order]
    layer = np.floor(samples[:, 0] / max(deepest_m / _LAYERS, 0.25))
    medians = np.array([np.median(part, axis=0) for part in np.split(samples, np.flatnonzero(np.diff(layer)) + 1)])
    return medians[:, 0], medians[:, 1]
