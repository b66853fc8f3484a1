"""Each fault that was found, as a finding: its cause, its size, its time and its cure."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding, Severity, Span
from isurus_nav.live.bank import ACCEPTED
from isurus_nav.models.faults import BENDING, CHANGING, DUCT, SWAY, SWING, Fault
from isurus_nav.models.prior import in_true_metres
from isurus_nav.models.sources import FIRST_BEACON, SOURCE_NUMBER
from isurus_smoother.full.amendments import Amendments
from isurus_smoother.full.diagnose import Diagnosis, swing_m
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.trials import CLEAR_LOG_ODDS
from isurus_smoother.full.wording import spans, towards

NAMED_LOG_ODDS = 1.0  # three times as likely as not
CROWDED_LOG_ODDS = 5.0  # beside another fault, since what its model leaves out can pass for one more
CROWDING_SHARE = 0.03  # of the epochs: so many echoes and bursts count as a fault
SURE_SWING_LOG_ODDS = 8.0  # beacons that swing can explain almost any wandering, so the data must single them out
_NAMED_LOG_ODDS_OF = {SWING: SURE_SWING_LOG_ODDS, SWAY: SURE_SWING_LOG_ODDS, CHANGING: NAMED_LOG_ODDS}
WORTH_A_CAST_MPS = 5.0
_CAST = "To do better than this estimate, give a cast with `--cast` or as `sound_speed_profile`."
_MENDED = "Correct the mission file for the next dive."


class Cause(NamedTuple):
    code: str
    clause: str
    cure: str
    spans_s: tuple[Span, ...] = ()
    beacons: tuple[str, ...] = ()

    def finding(self, severity: Severity, message: str, caution: str = "") -> Finding:
        return Finding(self.code, severity, message, caution + self.cure, beacons=self.beacons, spans_s=self.spans_s)


class _Found:
    """One fault's figures in a fit."""

    def __init__(self, fit: Fit, fault: Fault, amended: Amendments) -> None:
        self.fit, self.fault, self.amended, self.mission = fit, fault, amended, fit.dive.mission
        self.beacon = self.mission.beacons[fault.beacon].id if fault.beacon >= 0 else ""

    def series(self, block: str) -> Floats:
        """At each epoch, less what the mission states. A vector is a complex number."""
        fit, states = self.fit, self.fault.states(self.fit.layout, block)
        change = np.ascontiguousarray((in_true_metres(fit.layout, fit.states) - fit.stated.mean)[:, states])
        return (change.view(complex) if len(states) == 2 else change)[:, 0]

    def last(self, block: str) -> float:
        return self.series(block)[-1].item()  # type: ignore[no-any-return]

    def sigma(self, block: str) -> float:
        return math.sqrt(abs(np.diag(self.fit.filtered.last_cov)[self.fault.states(self.fit.layout, block)].max()))


def _clock(found: _Found) -> Cause:
    fit = found.fit
    flight_s = np.mean((fit.dive.time_s - fit.dive.epochs["since_s"])[fit.dive.source >= FIRST_BEACON])
    late_s = found.amended.ranges_late_s(fit)
    clause = f"the ranges are stamped {abs(late_s):.1f} s {'late' if late_s > 0 else 'early'}"
    if 0.5 < late_s / max(flight_s, 1e-9) < 1.6:
        clause += ", which is about their travel time, as if they bore the time of the reply"
    clause += f", or else the vehicle's motion {'lags' if late_s > 0 else 'leads'} its dead reckoning by as much"
    cure = "Stamp each range with the time of its ping, on the same clock as the attitude and the speed."
    return Cause("range_clock", clause, cure)


def _offset(found: _Found) -> Cause:
    block, whose = (
        ("beacon_offset", f"the ranges to beacon {found.beacon}") if found.beacon else ("range_offset", "all ranges")
    )
    offset_m = found.last(block)
    clause = f"{whose} read {abs(offset_m):.1f} ± {found.sigma(block):.1f} m {'long' if offset_m > 0 else 'short'}"
    change = f"{'Raise' if offset_m > 0 else 'Lower'} the `turnaround` of {found.beacon or 'each beacon'}"
    return Cause("range_offset", clause, f"{change} by {abs(2 * offset_m / found.mission.sound_speed):.4f} s.")


def _depth_offset(found: _Found) -> Cause:
    offset_m = found.last("depth_offset")
    words = ("deep", "deeper") if offset_m > 0 else ("shallow", "shallower")
    clause = f"the depth cell reads {abs(offset_m):.1f} m too {words[0]}, "
    clause += f"or all beacons lie that much {words[1]} than stated"
    return Cause(
        "depth_offset", clause, "Zero the cell on deck, and state the beacons' depths at the tide of the dive."
    )


def _tide(found: _Found) -> Cause:
    level_m = found.series("depth_offset")
    rise_m = level_m[-1] - level_m[0]
    clause = f"the sea {'rose' if rise_m > 0 else 'fell'} {abs(rise_m):.1f} m over the beacons during the dive"
    cure = "Depths count from the surface at their own time. Give `--tide` to reduce soundings to a known datum."
    return Cause("tide", clause, cure)


def _misplaced(found: _Found) -> Cause:
    clause = f"beacon {found.beacon} lies {towards(found.series('beacon_place')[0])} from its given place"
    return Cause(
        "beacon_misplaced", clause, "Take its place from the calibration, or locate it with `isurus survey-in`."
    )


def _depth(found: _Found) -> Cause:
    stated_m = found.fit.stated.mean[found.fault.states(found.fit.layout, "beacon_depth")].item()
    depth = f"{stated_m + found.last('beacon_depth'):.1f} ± {found.sigma('beacon_depth'):.1f} m"
    return Cause("beacon_depth", f"beacon {found.beacon} is {depth} deep, not {stated_m:g} m", _MENDED)


def _drift(found: _Found) -> Cause:
    place_m = found.series("beacon_place")
    clause = f"beacon {found.beacon} drifted {towards(place_m[-1] - place_m[0])} during the dive"
    return Cause(
        "beacon_drifts", clause, "The calibration gives its last place. Anchor it better before the next dive."
    )


def _moved(found: _Found) -> Cause:
    its = [
        shock.span for shock in found.fit.shocks if (shock.block, shock.beacon) == ("beacon_place", found.fault.beacon)
    ]
    span = next(shock.span for shock in found.fit.shocks if shock.fault == found.fault)
    for other in its:  # a long drag may have been found in parts
        if other.start < span.stop and span.start < other.stop:
            span = slice(min(span.start, other.start), max(span.stop, other.stop))
    place_m, time_s = found.series("beacon_place")[span], found.fit.dive.time_s[span]
    moved_m = place_m[-1] - place_m[0]
    done = ((place_m - place_m[0]) * moved_m.conjugate()).real / max(abs(moved_m) ** 2, 1e-12)
    during_s = float(time_s[np.argmax(done > 0.05)]), float(time_s[np.argmax(done > 0.95)])
    clause = f"beacon {found.beacon} moved {towards(moved_m)} at {spans([during_s])}"
    cure = "Check its mooring, since something dragged it, and survey it in again before the next dive."
    return Cause("beacon_moved", clause, cure, (during_s,))


def _step(found: _Found) -> Cause:
    span = next(shock.span for shock in found.fit.shocks if shock.fault == found.fault)
    offset_m, time_s = found.series("beacon_offset")[span], found.fit.dive.time_s[span]
    when_s = time_s[np.abs(np.diff(offset_m, prepend=offset_m[0])).argmax()]
    clause = f"the ranges to beacon {found.beacon} stepped by {offset_m[-1] - offset_m[0]:+.1f} m"
    clause += f" at {when_s:.0f} s into the log"
    cure = "Look for a reflector near the beacon, or another source on its channel."
    return Cause("false_ranges", clause, cure, ((float(when_s), float(when_s)),))


def _swing(found: _Found) -> Cause:
    clause = f"the ranges wander as if the beacons swung by about {swing_m(found.fit):.1f} m"
    return Cause("beacon_swings", clause, "Shorten their moorings, or set them on the seabed.")


def _profile_sigma_mps(fit: Fit, top_m: float, bottom_m: float) -> float:
    """Of the change in sound speed between two depths, which ranges from one boat barely measure."""
    water, layers = fit.chain.model.water, fit.layout["layers"]
    top, bottom = np.transpose([np.interp([top_m, bottom_m], water.depth_m, layer) for layer in water.by_layer.T])
    by_layer_mps = fit.dive.mission.sound_speed * (bottom - top) / 2  # the layers add to the square of the slowness
    return math.sqrt(abs(by_layer_mps @ fit.filtered.last_cov[np.ix_(layers, layers)] @ by_layer_mps))


def _profile(found: _Found) -> Cause | None:
    fit, water = found.fit, found.fit.chain.model.water
    x, (top_m, bottom_m) = fit.states[-1], np.percentile(fit.dive.paths_m[:, 0], [1, 99])
    slowness = np.sqrt(water.slowness2 + water.by_layer @ x[fit.layout["layers"]]) * (1 + x[fit.layout.at.scale])
    speeds_mps = found.mission.sound_speed / np.interp([top_m, bottom_m], water.depth_m, slowness)
    if found.fault.kind is DUCT:
        added_m = found.last("range_offset")
        clause = f"layers of sound speed bend the rays, which may add {added_m:.1f} m to each range"
        return Cause("sound_speed_profile", clause, _CAST)
    if abs(np.diff(speeds_mps).item()) < max(WORTH_A_CAST_MPS, 2 * _profile_sigma_mps(fit, top_m, bottom_m)):
        return None
    clause = f"the sound speed goes from {speeds_mps[0]:.0f} m/s at {top_m:.0f} m "
    clause += f"to {speeds_mps[1]:.0f} m/s at {bottom_m:.0f} m, which bends the rays"
    return Cause("sound_speed_profile", clause, _CAST)


def _changing(found: _Found) -> Cause:
    change_mps = np.ptp(found.series("water_change")[found.fit.dive.source >= FIRST_BEACON]) * found.mission.sound_speed
    clause = f"the sound speed along the pings' paths changes by {change_mps:.1f} m/s during the dive"
    return Cause("sound_speed_changes", clause, "Lay the beacons nearer, since shorter ranges suffer less from that.")


def _or_else(found: _Found, other: str) -> str:
    """Only a propeller tells a turned DVL from a turned compass."""
    layout = found.fit.layout
    return f" (or else {other} by as much)" if "dvl_gain" in layout and "speed_gain" not in layout else ""


def _dvl_turned(found: _Found) -> Cause:
    yaw_deg = math.degrees(found.amended.dvl_turn_rad + found.last("dvl_turn") + found.last("dvl_yaw"))
    clause = f"the DVL points {abs(yaw_deg):.1f}° to {'starboard' if yaw_deg > 0 else 'port'} of what its mount says"
    clause += _or_else(found, "the headings are off")
    return Cause("dvl_turned", clause, f"Add {yaw_deg:.1f} to `mounts.dvl.yaw_deg`.")


def _gnss(found: _Found) -> Cause:
    is_fix = found.fit.dive.source == SOURCE_NUMBER["gnss"]
    bias_m = np.mean((found.series("gnss_bias") * found.fit.dive.epochs["sigma"])[is_fix])
    clause = f"the GNSS fixes lie {towards(bias_m)} from where the beacons place the vehicle. Either may be wrong"
    cure = "Check that the origin and the beacons are in WGS 84 like the fixes. If so, raise `quality.gnss.bias`."
    return Cause("gnss_bias", f"{clause}, and the ellipses cover both", cure)


def _track_clock(found: _Found) -> Cause:
    late_s = found.last("track_clock")
    clause = f"the moving beacons' places are stamped {abs(late_s):.1f} s {'late' if late_s > 0 else 'early'}"
    return Cause("track_clock", clause, "Put the boat's log on the same clock as the vehicle's.")


def _fixes_late(found: _Found) -> Cause:
    late_s = found.fit.states[-1, found.fit.layout["fix_latency"]]
    late_s[0] += found.amended.fixes_late_s
    most_s = late_s[np.abs(late_s).argmax()]
    clause = f"the acoustic fixes are stamped {abs(most_s):.1f} s {'late' if most_s > 0 else 'early'}"
    return Cause(
        "fix_latency", clause, "Stamp each fix with the time at which the vehicle replied, on the vehicle's clock."
    )


def _fixes_turned(found: _Found) -> Cause:
    fit, x = found.fit, found.fit.states[-1]
    turn_deg, stretch = math.degrees(x[fit.layout.at.fix_turn]), x[fit.layout.at.fix_stretch]
    clause = (
        f"the acoustic fixes are turned {abs(turn_deg):.1f}° {'clockwise' if turn_deg > 0 else 'anticlockwise'} and "
    )
    clause += f"stretched by {100 * stretch:+.1f} %, as by a USBL's head that is askew"
    cure = "Log the USBL's ranges and bearings, and the boat's track: they give its calibration, and a better track."
    return Cause("fixes_turned", clause, cure)


def _clock_off(found: _Found) -> str:
    offset_ms, drift_ppm = (
        np.array([1e3 * found.last("clock_offset"), 1e6 * found.last("clock_drift")]) / found.mission.sound_speed
    )
    return f"the vehicle's clock drifts by {drift_ppm:+.1f} ppm, and ends {offset_ms:+.1f} ms ahead of the beacons'"


def _contradiction(words: Callable[[_Found], str], cure: str = _MENDED) -> Callable[[_Found], Cause]:
    return lambda found: Cause("prior_contradicted", f"the dive contradicts the mission file: {words(found)}", cure)


def _speed_per_rpm(found: _Found) -> str:
    given = found.mission.speed_per_rpm
    return f"speed_per_rpm is {given * (1 + found.last('speed_gain') / (1 + found.last('scale'))):.4g}, not {given:.4g}"


def _compass_bias(found: _Found) -> str:
    words = f"compass_bias is {math.degrees(found.last('heading_offset')):.1f}°, which is added to the heading"
    return words + _or_else(found, "the DVL is turned")


def _deviation(found: _Found) -> str:
    terms_deg = np.degrees(found.fit.states[-1, found.fit.layout["deviation"]])
    return f"the compass deviates by up to {np.hypot(*terms_deg[:2]) + np.hypot(*terms_deg[2:]):.0f}° with the heading"


_CAUSES: dict[str, Callable[[_Found], Cause | None]] = {
    "start": _contradiction(lambda f: f"the dive began {towards(f.series('position')[0])} from `start`"),
    "sound_speed": _contradiction(
        lambda f: (
            f"sound_speed is {f.mission.sound_speed / (1 + f.last('scale')):.1f} m/s, not {f.mission.sound_speed:g}"
        )
    ),
    "speed_per_rpm": _contradiction(_speed_per_rpm),
    "compass_bias": _contradiction(
        _compass_bias,
        "If compass_bias is large, give the mission its `declination_deg`.",
    ),
    "deviation": _contradiction(
        _deviation, "Calibrate the compass in the vehicle, or raise `quality.compass.deviation_deg`."
    ),
    "dvl_scale_error": _contradiction(
        lambda f: f"dvl_scale_error is {100 * f.last('dvl_gain'):+.1f} %, which is added to its speeds",
        "Check the sound speed that is set in the DVL, and the unit of its velocities.",
    ),
    "dvl_turn": _dvl_turned,
    "gnss_bias": _gnss,
    "range_clock": _clock,
    "range_stamp": _clock,
    "range_offset": _offset,
    "turnaround": _offset,
    "beacon_offset": _offset,
    "depth_offset": _depth_offset,
    "tide": _tide,
    "beacon_misplaced": _misplaced,
    "beacon_depth": _depth,
    "beacon_drifts": _drift,
    "beacon_moved": _moved,
    "range_step": _step,
    "beacon_swings": _swing,
    "sound_speed_profile": _profile,
    "sound_speed_changes": _changing,
    "track_clock": _track_clock,
    "fix_latency": _fixes_late,
    "fixes_turned": _fixes_turned,
    "clock": _contradiction(_clock_off, "Synchronise it before the dive, or raise `quality.clock`."),
    "unusual_motion": lambda found: None,  # no fault, but the nature of the vehicle
    "unsteady": lambda found: None,
    "usbl_yaw": lambda found: None,  # the head's angles are told however large they are
    "usbl_tilt": lambda found: None,
    "reflected_path": lambda found: None,  # told from the ranges' paths, however those were found
}


def _cause(found: _Found) -> Cause | None:
    cause = _CAUSES[found.fault.kind.name](found)
    return cause._replace(beacons=(found.beacon,)) if cause and found.beacon else cause


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def causes(diagnosis: Diagnosis, amended: Amendments) -> Iterator[Finding]:
    fit, told = diagnosis.fit, set()
    if amended.exchanged:
        ids = tuple(fit.dive.mission.beacons[beacon].id for beacon in amended.exchanged)
        message = f"Beacons {' and '.join(ids)} are exchanged: each lies at the place given for the other. "
        message += "The track allows for it."
        yield Finding("beacons_exchanged", "warning", message, "Exchange their ids in the mission file.", beacons=ids)
    if offset_m := amended.cell_offset_m:
        message = (
            f"The depth cell reads {abs(offset_m):.1f} m too {'deep' if offset_m > 0 else 'shallow'} at the surface."
        )
        yield Finding(
            "depth_offset", "warning", f"{message} The smoothed depths are corrected for it.", "Zero the cell on deck."
        )
    crowded = len(diagnosis.admitted) > 1 or np.mean(fit.modes != ACCEPTED) > CROWDING_SHARE
    named_log_odds = CROWDED_LOG_ODDS if crowded else NAMED_LOG_ODDS
    for one in diagnosis.admitted:
        alike = [_cause(_Found(fit, fault, amended)) for fault in (one.fault, *one.rivals)]
        # The odds of bending are against straight rays through the same layers, which are there either way.
        least = _NAMED_LOG_ODDS_OF.get(one.fault.kind, named_log_odds)
        doubtful = one.log_odds < least and one.fault.kind not in (BENDING, DUCT)
        if not alike[0] or alike[0] in told or doubtful:
            continue
        distinct = [cause for cause in dict.fromkeys(alike) if cause]
        told.update(distinct)
        if len(distinct) == 1:
            hedge = "" if one.log_odds > CLEAR_LOG_ODDS else "it is likely that "
            severity: Severity = "info" if alike[0].code.startswith("sound_speed_") else "warning"
            yield alike[0].finding(severity, f"{_sentence(hedge + alike[0].clause)} The track allows for it.")
            continue
        for cause in distinct:
            others = "; or that ".join(other.clause for other in distinct if other != cause)
            message = f"{_sentence('it may be that ' + cause.clause)} It fits as well that {others}. "
            message += "The error is shared among these, and the ellipses cover each."
            yield cause.finding("warning", message, "Find out which it is before you act. ")
