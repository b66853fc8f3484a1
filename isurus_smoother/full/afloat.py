"""What the user should know about a fit's bearings and finished fixes."""

import math
from collections.abc import Iterator

import numpy as np

from isurus_core.findings import Finding
from isurus_nav.live.doubts import INCOHERENT_RAD
from isurus_nav.models.blocks import LEVEL
from isurus_smoother.full.fit import Fit
from isurus_smoother.solution import Solution

FEWEST = 10
WANDER_WEIGHT = 2.0  # a slow error of half the size is as incredible
ASKEW_SIGMAS, ASKEW_DEG = 2.5, 0.3
_CHECK_BEARINGS = "Check that the bearings run clockwise from the bow, and the boat's heading. Run `isurus doctor`."
_TURNS = {"yaw": ("to starboard", "to port"), "pitch": ("up", "down"), "roll": ("to starboard", "to port")}
_VERBS = {"yaw": "turned", "pitch": "pitched", "roll": "rolled"}


def _heads(fit: Fit, solution: Solution) -> Iterator[Finding]:
    mission, parameters = fit.dive.mission, solution.calibration.parameters
    for suffix in (name.removeprefix("usbl_yaw") for name in parameters if name.startswith("usbl_yaw")):
        angles = {axis: parameters[f"usbl_{axis}{suffix}"] for axis in _TURNS}
        askew = {axis: one for axis, one in angles.items() if abs(one.value) > max(ASKEW_SIGMAS * one.sigma, ASKEW_DEG)}
        if askew:
            beacon = suffix[1:] or next(one.id for one in mission.beacons if f"head {one.id}" in fit.dive.setup.used)
            mount = "`mounts.usbl`" if mission.usbl_head == "vehicle" else f"the `mount` of beacon {beacon}"
            turns = " and ".join(
                f"{_VERBS[axis]} {abs(one.value):.1f}° ± {one.sigma:.1f}° {_TURNS[axis][one.value < 0]}"
                for axis, one in askew.items()
            )
            adding = " and ".join(f"{one.value:+.1f} to `{axis}_deg`" for axis, one in askew.items())
            yield Finding(
                "usbl_askew",
                "info",
                f"The USBL's head is {turns} from its stated mount, with the steady error of its compass. "
                "The track allows for it.",
                f"Add {adding} in {mount}, or enter the same in the USBL's own software; not both.",
            )


def _repeats(solution: Solution) -> Iterator[Finding]:
    for rows, words, others in (
        (solution.fixes, "acoustic fixes", "the bearings, ranges or other fixes of their time"),
        (solution.residuals, "ranges", "a USBL's own ranges, or the fixes"),
    ):
        if rows and (count := np.sum(rows.reason == "same_ping")) >= FEWEST:
            message = (
                f"{count} of {len(rows)} {words} are left out, since they seem to come from the same pings as "
                f"{others}. Each ping counts once."
            )
            yield Finding("same_pings", "info", message, "Nothing is needed.")


def afloat_remarks(fit: Fit, solution: Solution) -> Iterator[Finding]:
    yield from _heads(fit, solution)
    yield from _repeats(solution)
    check_fixes = "Check their coordinates and their clock, and run `isurus doctor` on the log."
    for rows, name, words, cure in (
        (solution.bearings, "bearings", "bearings", _CHECK_BEARINGS),
        (solution.fixes, "fixes", "acoustic fixes", check_fixes),
    ):
        judged = rows.accepted[np.isin(rows.reason, ["ok", "outlier"])] if rows else np.empty(0)
        if len(judged) >= FEWEST and judged.mean() < 0.5:
            message = f"{1 - judged.mean():.0%} of the {words} disagree with the track, and are not used."
            yield Finding(f"{name}_rejected", "warning", message, cure, undermines=True)
    noise_rad = math.sqrt(
        fit.levels[LEVEL.bearing] + WANDER_WEIGHT**2 * fit.levels[LEVEL.head_slow] * ("head_slow" in fit.layout)
    )
    if solution.bearings and noise_rad > INCOHERENT_RAD:
        message = (
            "The bearings stray from the track by far more than any USBL's noise, or any boat's compass, explains."
        )
        yield Finding("check_failed", "warning", message, _CHECK_BEARINGS, undermines=True)
