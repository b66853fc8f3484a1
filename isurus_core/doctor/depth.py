"""Holds the depth against the pitch, the DVL and the surfacings."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.log import Log

WRONG_DEPTH = "wrong_depth"
STEP_S = 0.5  # of the grid that the checks share
_RUN = 10  # steps, over which rates are averaged
_LEAST_DIVE_M = 3.0
_NO_FIX_BELOW_M = 2.5
# What a depth that is so many times too large is probably in.
_UNITS = {
    3.281: "{depth: {unit: ft}}",
    10.0: "{depth: {unit: dm}} or {pressure: {unit: kPa}}",
    100.0: "{depth: {unit: cm}} or {pressure: {unit: mbar}}",
    1000.0: "{depth: {unit: mm}}",
    0.1: "{pressure: {unit: bar}}",
    1.458: "{pressure: {unit: psi}}",
}
_PITCH_SIGN = Finding(
    "pitch_sign",
    "warning",
    "the vehicle sinks when its nose is up: the pitch or the depth has the wrong sign",
    "If the IMU is north-east-down, set inputs.attitude.frame to ned. Otherwise map the wrong one with scale: -1.",
    undermines=True,
)


class _Wrong(NamedTuple):
    what: str
    cure: str
    scale: float | None = None  # by which it is too large

    def finding(self, label: str) -> Finding:
        message = f"{label} {self.what}"
        return Finding(WRONG_DEPTH, "warning", message, self.cure, True, stream="depth", source=label, size=self.scale)


def check_depth(
    log: Log, label: str, grid_s: Floats, pitch_rad: Floats, body_mps: Floats, scales: tuple[float, float]
) -> Iterator[Finding]:
    """`scales` are the least and the most by which the vehicle may truly outrun `body_mps`."""

    def means(values: Floats) -> Floats:
        return values[: len(values) // _RUN * _RUN].reshape(-1, _RUN).mean(axis=1)

    depth_m = np.interp(grid_s, log.depth.time_s, log.depth.depth_m)
    after = np.clip(np.searchsorted(log.depth.time_s, grid_s), 1, len(log.depth) - 1)
    silent = (np.diff(log.depth.time_s)[after - 1] > 20) | (np.abs(log.depth.time_s[after] - grid_s) > 20)
    known = means(silent.astype(float)) == 0
    if known.sum() < 10:
        return
    sinking_mps = means(np.gradient(depth_m, STEP_S))[known]
    by_pitch_mps = means(-body_mps[0] * np.sin(pitch_rad))[known]
    down_mps = means(body_mps[2] * np.cos(pitch_rad))[known]
    if _opposed(by_pitch_mps, sinking_mps) and _opposed(by_pitch_mps + down_mps, sinking_mps):
        yield _PITCH_SIGN
    elif _opposed(down_mps, sinking_mps - by_pitch_mps):
        message = "the DVL says up when the vehicle sinks: its y and z are probably both the wrong way round"
        yield Finding(
            "velocity_frame", "warning", message, "Set inputs.velocity.frame to fsd or flu.", True, stream="velocity"
        )
    else:
        # At the surface a vehicle may point its nose down, and stay there.
        at_s = means(grid_s)[known]
        fix_s = log.gnss.time_s
        under = np.searchsorted(fix_s, at_s + 2) == np.searchsorted(fix_s, at_s - 2)
        speed_mps = float(np.percentile(np.abs(body_mps[0]), 75))
        reckoned_mps = (by_pitch_mps + down_mps)[under]
        by = "its DVL and pitch" if body_mps[2].any() else "its pitch and speed"
        found = _against_motion(depth_m, sinking_mps[under], reckoned_mps, speed_mps, scales, by)
        if found := found or _against_fixes(log):
            yield found.finding(label)


def check_depth_alone(log: Log, label: str, grid_s: Floats, pitch_rad: Floats | None) -> Iterator[Finding]:
    """For a vehicle whose dives no speed foretells. `pitch_rad` is a glider's."""
    sinking_mps = np.gradient(np.interp(grid_s, log.depth.time_s, log.depth.depth_m), STEP_S)
    sinking_mps = np.convolve(sinking_mps, np.ones(4 * _RUN) / (4 * _RUN), "same")
    if pitch_rad is not None and _opposed(-np.sin(pitch_rad), sinking_mps):
        yield _PITCH_SIGN
    elif found := _against_fixes(log):
        yield found.finding(label)


def _correlation(one: Floats, other: Floats) -> float:
    return float(np.corrcoef(one, other)[0, 1]) if min(one.std(), other.std()) > 1e-9 else 0.0


def _opposed(predicted_mps: Floats, seen_mps: Floats) -> bool:
    lively = min(predicted_mps.std(), seen_mps.std()) > 0.02
    return bool(lively and _correlation(predicted_mps, seen_mps) < -0.7)


def _against_motion(
    depth_m: Floats, seen_mps: Floats, reckoned_mps: Floats, speed_mps: float, scales: tuple[float, float], by: str
) -> _Wrong | None:
    if len(seen_mps) < 10:
        return None
    # A buoyant vehicle holds its depth with its nose a little down.
    reckoned_mps = reckoned_mps - np.median(reckoned_mps)
    seen_mps = seen_mps - np.median(seen_mps)
    noise_mps = float(np.median(np.abs(np.diff(reckoned_mps))))
    diving = np.abs(reckoned_mps) > max(0.04, 0.07 * speed_mps, 5 * noise_mps)
    if not diving.any() and _correlation(reckoned_mps[1:], reckoned_mps[:-1]) > 0.8:
        diving = np.abs(reckoned_mps) > max(0.04, 0.07 * speed_mps)  # it never stops diving and climbing
    edges = np.flatnonzero(np.diff(np.r_[False, diving, False])).reshape(-1, 2)
    summed_m = np.r_[0, np.cumsum(reckoned_mps)] * _RUN * STEP_S
    dive_m = float(np.abs(np.diff(summed_m[edges])).max(initial=0))
    if dive_m < _LEAST_DIVE_M / 2 or np.abs(np.diff(summed_m[edges])).sum() < _LEAST_DIVE_M:
        return None
    scale = float(np.median(seen_mps[diving] / reckoned_mps[diving]))
    follows = _correlation(reckoned_mps, seen_mps) > 0.75
    span_m = float(np.ptp(np.percentile(depth_m, [0.5, 99.5])))
    if follows and scale > 0 and not scales[0] <= scale <= scales[1]:
        nearest = min(_UNITS, key=lambda factor: abs(np.log(scale / factor)))
        likely = _UNITS[nearest] if abs(np.log(scale / nearest)) < 0.45 else f"{{depth: {{scale: {1 / scale:.2g}}}}}"
        what = f"changes {scale:.2g} times as much as the vehicle dives by {by}, so its scale is wrong"
        return _Wrong(what, f"Give its unit under inputs.depth.fields, as in {likely}.", scale)
    cure = "Name the sensor of the sea's pressure under inputs.depth. If this is it, check the pitch and the DVL."
    if not follows and abs(scale) < 0.15 * scales[0] + 0.05:
        dive = f"the vehicle dives or climbs {dive_m:.0f} m by {by}"
        if span_m < dive_m / 2:
            return _Wrong(f"stays within {span_m:.1f} m while {dive}, as if it were inside the hull", cure)
        return _Wrong(f"does not follow when {dive}, so it is something else, or its clock is off", cure)
    return None


def _against_fixes(log: Log) -> _Wrong | None:
    """Fixes that all come at the least depth show where the surface is. Acoustic ones come at any depth."""
    depth = log.depth
    fix_s = log.gnss.time_s
    fix_s = fix_s[(fix_s >= depth.time_s[0]) & (fix_s <= depth.time_s[-1])]
    if len(fix_s) < 5:
        return None
    least_m, most_m = np.percentile(depth.depth_m, [0.1, 99])
    usual_m, high_m = np.percentile(np.interp(fix_s, depth.time_s, depth.depth_m), [50, 90])
    if least_m > _NO_FIX_BELOW_M and high_m < least_m + 1 < most_m - 1:
        what = f"reads {usual_m:.1f} m whenever the GNSS has a fix, so its zero is not at the surface"
        return _Wrong(
            what, f"Give surface_pressure, or for a depth `inputs.depth.fields.depth.offset: {-usual_m:.1f}`."
        )
    return None
