"""The instants of a track: those of the attitude, and wherever that is silent, those of the other streams."""

import math
from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import NoResultError
from isurus_core.findings import Finding
from isurus_core.log import Attitude, Log, Propeller, Thrust, Velocity
from isurus_core.mission import Mission
from isurus_core.track import Track
from isurus_nav.kernel import Records
from isurus_nav.models import epochs
from isurus_nav.models.inputs import FRESH_S, GLIDER_AFLOAT_M
from isurus_nav.models.sources import SOURCE_NUMBER

SPACING_S = 1.0
LONGEST_REACH_S = 1800.0  # beyond the attitude's ends; what lies further off is of another dive, or on another clock
UNKNOWN_HEADING_RAD = math.pi / math.sqrt(3)  # the sigma of any angle at all
_MOST_GLIDER_BEATS = 1000  # unless they would then be further apart than this:
_LONGEST_GLIDER_BEAT_S = 120.0
_TURN_RADPS = {"torpedo": 0.1, "hovering": 0.1, "glider": 0.002}  # one sigma, while the heading is not logged


@dataclass(frozen=True, kw_only=True)
class Bridged(Attitude):
    """With rows that stand in where the attitude is silent. Their angles are interpolated."""

    silent_s: Floats  # how long that silence is; 0 for a true sample


def _times_s(log: Log, *streams: str) -> Floats:
    time_s = np.unique(np.concatenate([getattr(log, name).time_s for name in streams]))
    return time_s[np.isfinite(time_s)]


def _other_times_s(log: Log) -> Floats:
    """From the first range or fix to the last, or over the attitude's span if that is wider."""
    known_s = log.attitude.time_s
    aided_s = _times_s(log, "ranges", "gnss", "fixes", "usbl")
    if len(known_s):
        aided_s = aided_s[np.abs(aided_s - aided_s.clip(known_s[0], known_s[-1])) < LONGEST_REACH_S]
    ends_s = np.r_[known_s[:1], known_s[-1:], aided_s[:1], aided_s[-1:]]
    time_s = np.union1d(aided_s, _times_s(log, "depth", "propeller", "velocity"))
    time_s = time_s[(ends_s.min(initial=np.inf) <= time_s) & (time_s <= ends_s.max(initial=-np.inf))]
    return np.union1d(time_s[np.diff(time_s // SPACING_S, prepend=-np.inf) > 0], time_s[-1:])


def bridged(log: Log) -> Log:
    """A log whose attitude has a row wherever another stream speaks."""
    attitude = log.attitude
    known_s = attitude.time_s
    if isinstance(attitude, Bridged) or (len(known_s) > 1 and _is_whole(log)):
        return log
    added_s = _other_times_s(log)
    after = np.searchsorted(known_s, added_s)
    since_s = added_s - np.r_[-np.inf, known_s][after]
    until_s = np.r_[known_s, np.inf][after] - added_s
    nearest_s = np.minimum(since_s, until_s)
    silent_s = np.where(np.isfinite(since_s + until_s), since_s + until_s, 2 * nearest_s)
    wanted = (silent_s > 2 * FRESH_S) & (nearest_s > SPACING_S / 2)
    for beyond in (added_s < known_s[:1], added_s > known_s[-1:]) if len(known_s) else ():
        wanted[beyond] = wanted[beyond].any() & (nearest_s[beyond] > SPACING_S / 2)
    time_s = np.r_[known_s, added_s[wanted]]
    order = np.argsort(time_s)
    heading_rad, pitch_rad, roll_rad = (
        np.r_[known, np.interp(added_s[wanted], known_s, np.unwrap(known)) if len(known) else 0 * added_s[wanted]][
            order
        ]
        for known in (attitude.heading_rad, attitude.pitch_rad, attitude.roll_rad)
    )
    silent_s = np.r_[np.zeros(len(known_s)), silent_s[wanted].clip(max=2 * LONGEST_REACH_S)][order]
    return replace(log, attitude=Bridged(time_s[order], heading_rad, pitch_rad, roll_rad, silent_s=silent_s))


def _is_whole(log: Log) -> bool:
    known_s = log.attitude.time_s
    aided_s = _times_s(log, "ranges", "gnss", "fixes", "usbl")
    beyond_s = np.abs(aided_s - aided_s.clip(known_s[0], known_s[-1])).max(initial=0.0)
    return bool(np.diff(known_s).max() <= 2 * FRESH_S and beyond_s <= FRESH_S)


def attitude_columns(attitude: Attitude, causal: bool) -> tuple[Floats, Floats, Floats, Floats]:
    """Heading, pitch, roll and the length of the silence. A causal row holds the last true sample."""
    angles_rad = attitude.heading_rad, attitude.pitch_rad, attitude.roll_rad
    if not isinstance(attitude, Bridged):
        return *angles_rad, np.zeros(len(attitude))
    if not causal:
        return *angles_rad, attitude.silent_s
    last = np.maximum.accumulate(np.arange(len(attitude)) * (attitude.silent_s == 0))
    silent_s = np.where(attitude.silent_s[last] == 0, 2 * (attitude.time_s - attitude.time_s[last]), attitude.silent_s)
    return angles_rad[0][last], angles_rad[1][last], angles_rad[2][last], silent_s


def without_attitude(log: Log, mission: Mission, glides: bool) -> tuple[Log, Mission, Finding]:
    """A speed is of no use without a direction, so the velocity is estimated as a hovering vehicle's is.

    A glider's fixes are too far apart for that, and its velocity is estimated as its current is.
    """
    if len(_times_s(log, "ranges", "gnss", "fixes", "usbl")) < 2:
        raise NoResultError("the log has neither a heading for dead reckoning, nor fixes or ranges to do without it")
    if len(log.usbl) and mission.usbl_head == "vehicle":
        raise NoResultError("the log has no attitude, and bearings from a head on the vehicle need one")
    log = replace(log, attitude=Attitude(), propeller=Propeller(), velocity=Velocity(), thrust=Thrust())
    finding = Finding(
        "heading_from_course",
        "info",
        "The log has no attitude, so the track rests on its fixes and ranges alone, and its heading is its course.",
        "Log a compass and a speed too: they make the track markedly better.",
    )
    keys = {"heading_source": "compass", "declination_deg": 0.0, "compass_curve": None}
    keys["platform"] = "glider" if glides else "hovering"
    return log, mission.model_copy(update=keys), finding


def with_silences(track: Track, attitude: Attitude, mission: Mission, causal: bool) -> Track:
    """Adds what a heading that was not logged leaves open, which also swings the lever arm of each aid."""
    known_s = attitude.time_s[attitude.silent_s == 0] if isinstance(attitude, Bridged) else attitude.time_s
    if len(known_s):
        after = np.searchsorted(known_s, track.time_s, "right")
        silent_s = track.time_s - np.r_[-np.inf, known_s][after]
        if not causal:
            silent_s = np.minimum(silent_s, np.r_[known_s, np.inf][after] - track.time_s)
        if not silent_s.any():
            return track
        sigma_rad = np.minimum(_TURN_RADPS[mission.platform] * silent_s, UNKNOWN_HEADING_RAD)
    else:
        sigma_rad = np.full(len(track), UNKNOWN_HEADING_RAD)
        moved_m = np.nan_to_num(np.diff(track.north_m + 1j * track.east_m, prepend=np.nan))
        track = replace(track, heading_rad=np.angle(moved_m) % math.tau)
    mounts = mission.mounts
    arm_m = max(math.hypot(mount.forward, mount.starboard) for mount in (mounts.lbl, mounts.usbl, mounts.gnss))
    swing_m2 = (arm_m * np.minimum(sigma_rad, 1.0)) ** 2
    return replace(
        track,
        heading_sigma_rad=np.hypot(track.heading_sigma_rad, sigma_rad),
        cov_ne_m2=track.cov_ne_m2 + swing_m2[:, None, None] * np.eye(2),
    )


def beats_of(log: Log, mission: Mission) -> Records:
    """The epochs at which the estimator steps though nothing is measured."""
    time_s = log.attitude.time_s
    beat_s = min((time_s[-1] - time_s[0]) / _MOST_GLIDER_BEATS, _LONGEST_GLIDER_BEAT_S)
    if mission.platform != "glider" or beat_s <= epochs.BEAT_S:
        return epochs.beats(time_s[0], time_s)
    # Each dive's own current is summed between two epochs, so there is one wherever a dive begins or ends.
    afloat = np.interp(time_s, log.depth.time_s, log.depth.depth_m) < GLIDER_AFLOAT_M if len(log.depth) else time_s < 0
    crossings = np.flatnonzero(np.diff(afloat))
    at_s = np.r_[np.arange(time_s[0], time_s[-1], beat_s)[1:], time_s[crossings], time_s[crossings + 1]]
    return epochs.measurements(SOURCE_NUMBER["beat"], np.unique(at_s))
