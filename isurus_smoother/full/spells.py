"""What the rough spells of a fit amount to. The findings give a time, and allege no fault."""

from collections.abc import Iterator

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_nav.live.readout import STEERAGE_MPS
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.wording import runs_s, spans

POOR_MPS = 0.12
POOR_RANGE_M = 1.0
ASTERN_MPS = 0.1
ASIDE_RAD = np.radians(5.0)
OVERRULED_OF_SPEED, OVERRULED_SHARE = 0.7, 0.15  # so far off for so much of the dive; three beacons may claim more
BRIEF_S = 10.0
BRIDGED_S = 45.0


def _vector(fit: Fit, *blocks: str) -> Floats:
    states = np.concatenate([fit.layout[block] for block in blocks])
    return np.asarray(fit.states[:, states] @ [1, 1j]) if len(states) else np.zeros(len(fit.states), complex)


def _read_mps(fit: Fit) -> Floats:
    """The velocity as the instruments read it at each epoch: forward, plus i times to starboard."""
    sums = fit.dive.epochs["now"]["sums"]
    return np.asarray(sums["velocity_mps"] * np.exp(-1j * sums["heading_rad"]))


def added_mps(fit: Fit) -> Floats:
    """What the rough spells add to that."""
    heading_rad = fit.dive.epochs["now"]["sums"]["heading_rad"] + fit.states[:, fit.layout.at.heading_offset]
    return _vector(fit, "stray") * np.exp(-1j * heading_rad) + _read_mps(fit) * _vector(fit, "surge", "veer")


def aside_rad(fit: Fit) -> Floats:
    """By how much the course strays to starboard of dead reckoning at each epoch."""
    read_mps = _read_mps(fit).real
    off_mps = added_mps(fit)
    ahead_mps = np.maximum(np.abs(read_mps), np.abs(read_mps + off_mps.real))
    return np.asarray(np.arctan2(off_mps.imag, np.maximum(ahead_mps, STEERAGE_MPS)))


def _overruled(fit: Fit) -> Iterator[Finding]:
    """A track that owes little to dead reckoning has only the aid's word, and a mirrored aid agrees with itself."""
    speed_mps = np.abs(_read_mps(fit))
    against = (speed_mps > STEERAGE_MPS) & (np.abs(added_mps(fit)) > OVERRULED_OF_SPEED * speed_mps)
    share = np.average(against, weights=fit.roughness.step_s + 1e-9)
    if share > (OVERRULED_SHARE if len(fit.dive.mission.fixed_beacons) < 3 else 2.5 * OVERRULED_SHARE):
        message = f"For {share:.0%} of the dive the track goes against dead reckoning, and nothing says which is right."
        cure = "Check the beacons' ids, and that headings and bearings run clockwise. Run `isurus doctor` on the log."
        yield Finding("check_failed", "warning", message, cure, undermines=True)


def spell_remarks(fit: Fit) -> Iterator[Finding]:
    yield from _overruled(fit)
    time_s = fit.dive.time_s
    of_reckoning, *of_beacons = fit.roughness.spells()
    read_mps = _read_mps(fit)
    off_mps = added_mps(fit)
    astern = (read_mps.real > ASTERN_MPS) & (read_mps.real + off_mps.real < -ASTERN_MPS)
    astern &= fit.dive.epochs["now"]["sums"]["wet"] > 0
    astern &= fit.dive.epochs["now"]["sums"]["glide_mps"] == 0  # or no propeller drives it
    if astern_s := runs_s(time_s, astern, 10.0):
        message = f"The vehicle went astern at {spans(astern_s)}, while the propeller's speed was logged as ahead."
        yield Finding(
            "astern",
            "warning",
            f"{message} The track allows for it.",
            "Log the propeller's speed with its sign.",
            stream="propeller",
            spans_s=tuple(astern_s),
        )
    poor = (np.abs(off_mps) > POOR_MPS) & of_reckoning.any()
    sums = fit.dive.epochs["now"]["sums"]
    poor &= (sums["still_s"] == 0) | (sums["wet"] == 0) | ("speed_gain" not in fit.layout)  # any hull coasts
    poor &= sums["afloat_s"] == 0  # a glider adrift has no dead reckoning
    if poor_s := [
        (b, e)
        for b, e in runs_s(time_s, poor, BRIDGED_S)
        if e - b > BRIEF_S and not astern[(b <= time_s) & (time_s <= e)].any()
    ]:
        during = poor & np.any([(b <= time_s) & (time_s <= e) for b, e in poor_s], axis=0)
        most_mps = float(np.abs(off_mps[during]).max())
        message = (
            f"Dead reckoning was off by up to {most_mps:.1f} m/s at {spans(poor_s)}. "
            "There the track rests more on the ranges and fixes, and the ellipses allow for it."
        )
        if (most_rad := np.abs(aside_rad(fit)[during]).max()) > ASIDE_RAD:
            message += f" The course strayed by up to {np.degrees(most_rad):.0f}°, so the heading is in doubt too."
        cure = "Look at the compass, the speed sensor and the current at those times."
        yield Finding("poor_reckoning", "info", message, cure, spans_s=tuple(poor_s), size=most_mps)
    for number, (beacon, rough) in enumerate(zip(fit.dive.mission.beacons, of_beacons, strict=True)):
        error_m = np.abs(fit.states[:, fit.layout.at.beacon_slow + number]) * rough
        if poor_s := runs_s(time_s, error_m > POOR_RANGE_M, BRIDGED_S):
            message = f"The ranges to beacon {beacon.id} were off by up to {error_m.max():.1f} m at {spans(poor_s)}."
            yield Finding(
                "poor_ranges",
                "info",
                f"{message} The ellipses allow for it.",
                "Check its mooring and its view.",
                stream="ranges",
                beacons=(beacon.id,),
                spans_s=tuple(poor_s),
                size=float(error_m.max()),
            )
