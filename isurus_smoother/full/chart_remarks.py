"""What the user should know of how the chart served."""

from collections.abc import Iterator

import numpy as np

from isurus_core.findings import Finding
from isurus_nav.terrain.locking import LOCKED_LOG_ODDS, SHIFTED_M
from isurus_smoother.full.charting import FEWEST, Charting
from isurus_smoother.full.wording import runs_s, spans, towards

_AT_ODDS_S = 30.0


def _unused(charting: Charting) -> Finding:
    if charting.soundings < FEWEST:
        why = "the log has too few soundings under way"
        cure = "Name the altimeter's topic or table under `inputs.altitude`."
    elif charting.on_chart < FEWEST:
        why = "it has no depths where the dive was"
        cure = "Check its CRS, and the mission's origin."
    elif charting.log_odds > LOCKED_LOG_ODDS:
        why = "no one place on it fits the soundings clearly: the seabed repeats itself, or its relief is too slight"
        cure = "Surface more often, or add a beacon."
    else:
        why = (
            "the soundings do not show its relief: the seabed is flat, or the chart is of another place, out of date, "
            f"or over {SHIFTED_M:.0f} m off"
        )
        cure = "Compare the two on the report's map, and check the chart's CRS. Over a flat seabed, add a beacon."
    return Finding("chart_unused", "warning", f"The chart {charting.given.name} is not used, since {why}.", cure)


def chart_remarks(charting: Charting | None) -> Iterator[Finding]:
    if charting is None:
        return
    if charting.used_s is None or charting.unused_s is None:
        yield _unused(charting)
        return
    share = len(charting.used_s) / charting.soundings
    message = f"The chart {charting.given.name} places the track by {share:.0%} of the soundings."
    message += " Under the rest it is flat, missing or at odds with them." * (share < 0.9)
    message += " It fits upside down, so its heights and depths were taken for each other." * charting.upside_down
    yield Finding("chart_matched", "info", message, "", size=share)
    if charting.shift_m:
        yield Finding(
            "chart_shifted",
            "warning",
            f"The chart lies {towards(charting.shift_m)} from where the GNSS and the beacons put that seabed. "
            "The track takes its shape from the chart, and its place from them.",
            "Check the chart's CRS and horizontal datum, and that the fixes and the beacons are in WGS 84.",
            size=abs(charting.shift_m),
        )
    if charting.given.sigma_m is not None:  # between the lines of other dives, it is only a guess
        return
    at_odds_s = runs_s(charting.unused_s, np.ones(len(charting.unused_s), bool), _AT_ODDS_S)
    if long_s := [span_s for span_s in at_odds_s if span_s[1] - span_s[0] > _AT_ODDS_S]:
        yield Finding(
            "chart_outdated",
            "info",
            f"The soundings disagree with the chart at {spans(long_s)}, so it counts for little there.",
            "The seabed may have changed there since it was charted.",
            spans_s=tuple(long_s),
        )
