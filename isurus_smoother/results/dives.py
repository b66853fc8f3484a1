"""A glider's dives, a row for each: the depth-averaged current, beside what the vehicle itself made of the dive."""

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.frames import ELLIPSE_95
from isurus_core.streams.carried import OWN_CURRENT, OWN_TRACK, OwnCurrent, OwnTrack
from isurus_core.track import Track
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.tables import Table, compass_degrees, geodetic_columns
from isurus_smoother.science.cycles import Cycles, cycles_of

CURRENTS_FILE = "dive_currents.csv"
_FIX_WITHIN_S = 1800.0  # of a dive's start or end, for that to be a known place
_HELD_WITHIN_M = 50.0
_LAST_SHARE = 0.1  # of a dive, in which a reckoning must have a row to be judged by its end


def glider_tables(dive: Dive) -> dict[str, Table]:
    """By file."""
    table = dive_table(dive)
    return {CURRENTS_FILE: table} if table else {}


def dive_table(dive: Dive) -> Table:
    """Empty unless the vehicle is a glider. `time` and the place are those of the middle of each dive."""
    solution, cycles = dive.solution, cycles_of(dive.solution)
    if not cycles:
        return {}
    start_s, end_s, deepest_m, north_mps, east_mps, sigma_mps = np.array(
        [
            (one.start_s, one.end_s, one.deepest_m, one.north_mps, one.east_mps, one.sigma_mps)
            for one in solution.dive_currents
        ]
    ).T
    middle_s = (start_s + end_s) / 2
    number, place_m = cycles.dive_at(middle_s), _place_m(solution.smoothed, middle_s)
    table = {
        "dive": number,
        "time": np.round(middle_s + solution.start_s),
        "start": start_s + solution.start_s,
        "end": end_s + solution.start_s,
        "north": place_m.real,
        "east": place_m.imag,
        **geodetic_columns(solution.plane, place_m.real, place_m.imag),
        "deepest": deepest_m.round(1),
        "current_east": east_mps.round(4),
        "current_north": north_mps.round(4),
        "current_uncertainty_95": (ELLIPSE_95 * sigma_mps).round(4),
        "speed": np.hypot(north_mps, east_mps).round(4),
        "towards_deg": compass_degrees(np.arctan2(east_mps, north_mps)).round(1) % 360,
    }
    fixes_s = _holding_fixes_s(dive)
    table["between_fixes"] = _is_fixed(fixes_s, start_s, end_s)
    theirs = _own_currents(dive, cycles) | _misses(dive, cycles, fixes_s)
    return table | {name: values[number - 1] for name, values in theirs.items()}


def own_track_m(dive: Dive) -> tuple[Floats, Floats, Floats] | None:
    """The times, north and east of the vehicle's own dead reckoning, if its files hold that."""
    own, plane = dive.log.payload.get(OWN_TRACK), dive.solution.plane
    if not isinstance(own, OwnTrack) or not len(own) or not plane:
        return None
    return own.time_s, *plane.to_local(own.latitude_deg, own.longitude_deg)


def _place_m(track: Track, time_s: Floats) -> np.ndarray[tuple[int, ...], np.dtype[np.complex128]]:
    return np.asarray(np.interp(time_s, track.time_s, track.north_m + 1j * track.east_m, np.nan, np.nan))


def _holding_fixes_s(dive: Dive) -> Floats:
    """The times of the fixes that the track passes through, between two infinite ones. Any other was not used."""
    gnss, plane, track = dive.log.gnss, dive.solution.plane, dive.solution.smoothed
    if not plane or not len(gnss):
        return np.array([-np.inf, np.inf])
    north_m, east_m = plane.to_local(gnss.latitude_deg, gnss.longitude_deg)
    off_m = np.abs(north_m + 1j * east_m - _place_m(track, gnss.time_s.clip(track.time_s[0], track.time_s[-1])))
    return np.asarray(np.r_[-np.inf, gnss.time_s[off_m < _HELD_WITHIN_M], np.inf])


def _is_fixed(fixes_s: Floats, start_s: Floats, end_s: Floats) -> Bools:
    """Whether each dive has fixes of its own on both sides, so that its current is measured by itself."""
    middle_s = (start_s + end_s) / 2
    after = np.searchsorted(fixes_s, middle_s)
    earliest_s = np.maximum(np.r_[-np.inf, middle_s[:-1]], start_s - _FIX_WITHIN_S)
    latest_s = np.minimum(np.r_[middle_s[1:], np.inf], end_s + _FIX_WITHIN_S)
    return np.asarray((fixes_s[after - 1] > earliest_s) & (fixes_s[after] < latest_s))


def _own_currents(dive: Dive, cycles: Cycles) -> Table:
    """For each dive, the last that the vehicle gave between that dive's end and the start of the next."""
    own = dive.log.payload.get(OWN_CURRENT)
    if not isinstance(own, OwnCurrent) or not len(own):
        return {}
    rows = np.searchsorted(own.time_s, np.r_[cycles.dives_s[1:, 0], np.inf], "right") - 1
    given = (rows >= 0) & (own.time_s[rows] >= cycles.dives_s[:, 1])
    return {
        "own_current_east": np.where(given, own.east_mps[rows], np.nan).round(4),
        "own_current_north": np.where(given, own.north_mps[rows], np.nan).round(4),
    }


def _misses(dive: Dive, cycles: Cycles, fixes_s: Floats) -> Table:
    """How far the vehicle's reckoning and our real-time track lay from the smoothed one, at the same last moment
    before each surfacing. Neither knew the fix to come, which holds the smoothed track there."""
    own = own_track_m(dive)
    if not own:
        return {}
    own_s, north_m, east_m = own
    start_s, end_s = cycles.dives_s.T
    fix_s = fixes_s[np.searchsorted(fixes_s, end_s - _LAST_SHARE * (end_s - start_s))]
    rows = np.searchsorted(own_s, np.minimum(end_s, fix_s)) - 1
    judged = (rows >= 0) & (end_s - own_s[rows] < _LAST_SHARE * (end_s - start_s)) & (fix_s < end_s + _FIX_WITHIN_S)
    smoothed_m, live = _place_m(dive.solution.smoothed, own_s[rows]), dive.solution.realtime
    live = live.take(np.searchsorted(live.time_s, own_s[rows], "right") - 1)  # the next row may know the fix
    live_miss_m = np.abs(live.north_m + 1j * live.east_m - _place_m(dive.solution.smoothed, live.time_s))
    return {
        "own_miss": np.where(judged, np.abs(north_m[rows] + 1j * east_m[rows] - smoothed_m), np.nan).round(1),
        "realtime_miss": np.where(judged, live_miss_m, np.nan).round(1),
    }
