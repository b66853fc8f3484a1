"""The fit's calibration in users' units, each figure with its uncertainty and whether the dive determined it."""

import math
from operator import itemgetter

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.frames import ellipse
from isurus_core.log import COVERING_SIGMAS
from isurus_nav.models.blocks import LEVELS
from isurus_nav.models.declaration import resolve
from isurus_nav.models.prior import centre_m, in_true_metres
from isurus_nav.models.sources import SOURCE_NUMBER
from isurus_smoother.full.amendments import Amendments
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.spells import added_mps
from isurus_smoother.glider.currents import with_flows
from isurus_smoother.solution import BeaconEstimate, Calibration, Current, DeviationCurve, Parameter

DETERMINED = 0.7  # of the prior's sigma
COMPASS_DETERMINED = 0.5  # on one straight line, the current's prior alone brings it down to 0.7
# What a block's few terms leave out, as a share of their usual size: a compass's higher harmonics, which a survey's few
# headings fold into the first four, and the curve of a current's profile. No length of dive averages it away.
UNMODELLED = {"deviation": 0.15, "shear": 0.035}


def _parameter(
    value: float, sigma: float, unit: str, prior_value: float, prior_sigma: float, share: float = DETERMINED
) -> Parameter:
    determined = bool(sigma < share * prior_sigma or abs(value - prior_value) > 3 * prior_sigma + 1e-9)
    return Parameter(float(value), float(sigma), unit, prior_value, float(prior_sigma), determined)


def _true_cov(fit: Fit, states: Ints) -> Floats:
    """The last covariance, in true metres, of acoustic lengths."""
    x, scale = fit.states[-1], fit.layout.at.scale
    slopes = np.eye(len(x))[states] / (1 + x[scale])
    slopes[:, scale] = -x[states] / (1 + x[scale]) ** 2
    return slopes @ fit.filtered.last_cov @ slopes.T


def _unmodelled(fit: Fit, block: str) -> float:
    states = fit.layout[block]
    if not len(states):
        return 0.0
    return UNMODELLED[block] * float(
        np.sqrt(max(np.mean(fit.stated.sigma[states] ** 2), np.mean(fit.states[-1, states] ** 2)))
    )


def _parameters(fit: Fit, amended: Amendments) -> dict[str, Parameter]:
    layout, mission, x = fit.layout, fit.dive.mission, fit.states[-1].copy()
    x[layout.at.heading_offset] = math.remainder(x[layout.at.heading_offset], math.tau)
    sigma, stretch = np.sqrt(np.abs(np.diag(fit.filtered.last_cov))), 1 + x[layout.at.scale]
    speed_mps = mission.sound_speed / stretch
    speed_sigma = speed_mps * sigma[layout.at.scale] / stretch if mission.beacons else mission.sound_speed_sigma
    found = {"sound_speed": _parameter(speed_mps, speed_sigma, "m/s", mission.sound_speed, mission.sound_speed_sigma)}
    acoustic = layout.flagged("acoustic")
    x[acoustic], sigma[acoustic] = x[acoustic] / stretch, np.sqrt(np.abs(np.diag(_true_cov(fit, acoustic))))
    if "dvl_turn" in layout:  # to the user there is one angle
        both = [layout.at.dvl_yaw, layout.at.dvl_turn]
        x[both[0]], sigma[both[0]] = (
            x[both].sum() + amended.dvl_turn_rad,
            fit.filtered.last_cov[both][:, both].sum() ** 0.5,
        )
    for name in UNMODELLED:
        sigma[layout[name]] = np.hypot(sigma[layout[name]], _unmodelled(fit, name))
    x[layout["fix_latency"][:1]] += amended.fixes_late_s
    for block in layout.blocks:
        if block.report:
            names, unit, factor, zero = (resolve(given, layout.setup) for given in block.report)
            for name, index in filter(itemgetter(0), zip(names, layout[block.name], strict=True)):
                share = COMPASS_DETERMINED if name == "compass_bias" else DETERMINED
                stated = float(zero + factor * fit.stated.mean[index]), factor * fit.stated.sigma[index]
                found[name] = _parameter(zero + factor * x[index], factor * sigma[index], unit, *stated, share)
    return found


def _deviation(fit: Fit) -> DeviationCurve:
    heading_rad = np.radians(np.arange(0.0, 361.0, 5.0))
    slopes = np.zeros((len(heading_rad), fit.layout.size))
    slopes[:, fit.layout.at.heading_offset] = 1.0
    waves = [wave(times * heading_rad) for times in (1, 2) for wave in (np.sin, np.cos)]
    slopes[:, fit.layout["deviation"]] = np.column_stack(waves)
    variance = np.abs(np.sum(slopes @ fit.filtered.last_cov * slopes, axis=1)) + _unmodelled(fit, "deviation") ** 2
    return DeviationCurve(heading_rad, slopes @ fit.states[-1], np.sqrt(variance))


def _noise(fit: Fit) -> dict[str, float]:
    """The levels that had something to act on."""
    chain = fit.chain
    used = {*chain.drives["level"][chain.exposures[1:].any(axis=0)], *chain.row_levels[chain.row_exposures > 0]}
    return {LEVELS[level].label: math.sqrt(fit.levels[level]) for level in sorted(used - {-1})}


def calibration_of(fit: Fit, amended: Amendments) -> Calibration:
    layout, centre, beacons = fit.layout, centre_m(fit.dive.mission), {}
    true = in_true_metres(layout, fit.states[-1])
    for number, beacon in enumerate(fit.dive.mission.beacons):
        if beacon.moving:
            continue
        place, depth = layout.of_beacon("beacon_place", number), layout.of_beacon("beacon_depth", number)
        (north_m, east_m), cov = true[place].tolist(), _true_cov(fit, place) + 1e-12 * np.eye(2)
        determined = bool(ellipse(cov)[0] < DETERMINED * fit.prior().sigma[place[0]])
        depth_sigma_m = abs(fit.filtered.last_cov[depth, depth].item()) ** 0.5
        beacons[beacon.id] = BeaconEstimate(
            north_m + centre.real, east_m + centre.imag, true[depth].item(), cov, determined, depth_sigma_m
        )
    return Calibration(
        _parameters(fit, amended), beacons, _noise(fit), _deviation(fit) if "deviation" in layout else None
    )


def current_of(fit: Fit) -> Current | None:
    if "current" not in fit.layout:
        return None
    beats = np.flatnonzero(fit.dive.source == SOURCE_NUMBER["beat"])
    beats = beats[np.diff(fit.dive.time_s[beats], prepend=-np.inf) > 0]
    beats = beats[
        fit.smoothed.kept_cov[beats, -1, -1] + fit.smoothed.kept_cov[beats, -2, -2] >= 0
    ]  # not in a long pause
    if "eddies" in fit.layout:
        current_mps, cov_m2ps2 = with_flows(fit, beats)
    else:
        current_mps, cov_m2ps2 = fit.states[beats][:, fit.layout["current"]], fit.smoothed.kept_cov[beats, -2:, -2:]
    north_mps, east_mps = current_mps.T / (1 + fit.states[0, fit.layout.at.scale])
    # An error of the heading passes for a current across the track.
    aside_mps = _unmodelled(fit, "deviation") * np.abs(fit.dive.epochs["now"]["sums"]["velocity_mps"][beats])
    # What dead reckoning lacks in a rough spell may be the current's doing.
    aside_mps = np.hypot(aside_mps, np.abs(added_mps(fit)[beats]) / COVERING_SIGMAS)
    sigma_mps = np.hypot(ellipse(cov_m2ps2)[0], aside_mps)
    return Current(time_s=fit.dive.time_s[beats], north_mps=north_mps, east_mps=east_mps, sigma_mps=sigma_mps)
