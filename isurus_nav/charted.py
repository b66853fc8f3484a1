"""The chart on a vehicle: the part of it that the mission needs, and how well it serves."""

from pathlib import Path

import numpy as np

from isurus_core.chart import Chart, read_chart
from isurus_core.errors import InputError
from isurus_core.messages.health import Health, Level
from isurus_core.mission import Mission
from isurus_nav.live.navigator import FullNavigator
from isurus_nav.navigator import Navigator

MARGIN_M = 300.0
UNPLANNED_M = 1000.0  # a mission with no route may go anywhere
_STATES = {
    "searching": (Level.OK, "not matched yet, so it is not used"),
    "locked": (Level.OK, "locked"),
    "coasting": (Level.OK, "the seabed here gives no position, so that rests on the other sensors"),
    "at_odds": (Level.WARN, "the soundings no longer fit the chart, and are not used"),
    "off_chart": (Level.WARN, "the chart shows nothing here"),
    "too_coarse": (Level.WARN, "its cells are too large to steer by, so it is used only after the dive"),
}


def mission_chart(mission: Mission, path: Path) -> Chart:
    """The waters round the start, the route and the beacons."""
    places_m = [(point.north, point.east) for point in (mission.start, mission.given_home, *mission.route) if point]
    places_m += [mission.beacon_ned_m(beacon)[:2] for beacon in mission.fixed_beacons]
    margin_m, places = MARGIN_M if mission.route else UNPLANNED_M, np.array(places_m or [(0.0, 0.0)], float)
    (south_m, west_m), (north_m, east_m) = places.min(axis=0) - margin_m, places.max(axis=0) + margin_m
    chart = read_chart(path, mission.plane, (south_m, north_m, west_m, east_m))
    if not np.isfinite(chart.depth_m).any():
        raise InputError(f"the chart {chart.name} shows nothing near the plan: check the origin, and the chart's CRS")
    return chart


def chart_health(chart: Chart, navigator: Navigator, now_s: float) -> Health:
    status = navigator.chart_status if isinstance(navigator, FullNavigator) else None
    if status is None:
        return Health(
            "chart", Level.WARN, "not used, since the mission's live method is `paper`", {"chart": chart.name}
        )
    level, message = _STATES[status.state]
    values = {
        "chart": chart.name,
        "state": status.state,
        "log_odds": round(status.log_odds, 1),
        "soundings_used": status.used,
        "since_used_s": round(now_s - status.used_s, 1),
        "upside_down": status.upside_down,
    }
    return Health("chart", level, message, values)
