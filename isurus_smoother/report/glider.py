"""What a glider adds to the map: each dive's current, and the vehicle's own reckoning."""

from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_smoother.report import charts
from isurus_smoother.report.afloat import gnss_layers
from isurus_smoother.report.charts import INK, PURPLE, Trace
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.dives import dive_table, own_track_m
from isurus_smoother.results.tables import Table

CAPTION = (
    "Each arrow is the depth-averaged current of a dive, drawn from the dive's middle. Zoom in for those that have no"
    " room."
)
_MANY_DIVES = 100
_SLOWEST_SCALE_MPS = 0.05  # so that still water does not look like a current


def own_reckoning(dive: Dive) -> list[Trace]:
    own = own_track_m(dive)
    if not own:
        return []
    time_s, north_m, east_m = own
    line = charts.line("The vehicle's own reckoning", east_m, north_m, PURPLE, width=1, most=8000)
    return [line.probed({"minutes": time_s / 60}, apart=True)]


def upper_layers(dive: Dive) -> list[Trace]:
    """The surfacings and the currents, which the track must not cover."""
    table = dive_table(dive)
    if not table:
        return []
    ours_mps, label = (table["current_east"], table["current_north"]), "Current"
    few = len(table["dive"]) < _MANY_DIVES
    traces = [
        *gnss_layers(dive, 6 if few else 2),
        _arrows(label, table, *ours_mps, INK, 1.8),
        replace(_arrows("Current, 95 %", table, *ours_mps, INK, 0.7, table["current_uncertainty_95"]), hidden=True),
    ]
    if "own_current_east" in table:
        own_mps = table["own_current_east"], table["own_current_north"]
        traces.append(_arrows("The vehicle's own current", table, *own_mps, PURPLE, 1.2))
    feet = charts.points(label, table["east"], table["north"], INK, size=3 if few else 1)
    columns = (table[name][feet.rows] for name in ("dive", "speed", "current_uncertainty_95", "towards_deg"))
    names = list(map("Dive {}: {:.2f} ± {:.2f} m/s towards {:03.0f}°".format, *columns))
    return [*traces, feet.probed({"minutes": (table["time"] - dive.solution.start_s) / 60}, names=names, pull=12)]


def _arrows(
    label: str,
    table: Table,
    east_mps: Floats,
    north_mps: Floats,
    colour: str,
    width: float,
    radius_mps: Floats | None = None,
) -> Trace:
    """The page's script draws them for each view. With a radius, they are circles about the arrows' tips."""
    columns = {"east": table["east"], "north": table["north"], "eastward": east_mps, "northward": north_mps}
    columns |= {} if radius_mps is None else {"radius": radius_mps}
    fast_mps = float(np.percentile(np.nan_to_num(table["speed"]), 90))
    arrows = {name: charts.packed(values) for name, values in columns.items()}
    spec = {"mode": "lines", "x": [], "y": [], "line": {"color": colour, "width": width}}
    spec["arrows"] = {**arrows, "fast": max(fast_mps, _SLOWEST_SCALE_MPS)}
    return Trace(label, colour, "→" if radius_mps is None else "○", spec)
