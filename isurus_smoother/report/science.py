"""The sections on the payload's data."""

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.payload import Echogram
from isurus_smoother.report import charts
from isurus_smoother.report.charts import BLUE, DEEP, GREEN, INK, Chart
from isurus_smoother.report.page import Block, Fact, Facts, Section, metres
from isurus_smoother.report.sections import DOWNWARD, for_pointer
from isurus_smoother.report.timeline import Timeline
from isurus_smoother.report.water import water_section as water_section
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.tables import Table
from isurus_smoother.science.samples import bin_depths_m
from isurus_smoother.science.soundings import cell_means, trusted

_MAP_CELLS = 140  # along the longer side
_ECHOGRAM_CELLS = 500, 110  # in time and in depth
_MOST_CHANNELS = 4
_ECHO = [[0, "#ffffff"], [0.25, "#9ecae1"], [0.5, "#2171b5"], [0.7, "#f2c230"], [0.85, "#e6550d"], [1, "#5c1a0b"]]


def seabed_section(dive: Dive, timeline: Timeline) -> Section | None:
    if not dive.has_seabed:
        return None
    made = dive.samples["soundings"]
    table = trusted(made.table)
    facts = [
        Fact(f"{table['depth'].min():.1f} – {table['depth'].max():.1f} m", "deep"),
        Fact(f"{len(table['depth']):,}", f"soundings; left out as suspect: {int(made.table['suspect'].sum()):,}"),
        Fact(metres(float(np.median(table["depth_uncertainty_95"]))), "in depth at 95 %, median"),
        Fact(metres(float(np.median(table["uncertainty_95"]))), "in place at 95 %, median"),
    ]
    datum, track = f"Depth below {made.notes['datum']}.", dive.solution.smoothed
    sampled = for_pointer(dive, table)
    along = [
        charts.series("Seabed", _minutes(dive, table), table["depth"], "#8a5a2b", most=3000).probed(sampled, digits=2),
        charts.series("Vehicle", track.time_s / 60, track.depth_m, BLUE, most=1500),
    ]
    blocks: list[Block] = [Facts(facts)]
    xy_m = np.c_[table["east"], table["north"]]
    breadths_m = np.linalg.svd(xy_m - xy_m.mean(axis=0), compute_uv=False)
    if len(xy_m) > 10 and breadths_m[1] > 0.02 * breadths_m[0]:  # one line makes no map
        traces = [
            charts.heatmap(*_surface(xy_m, table["depth"]), "m", DEEP).probed(label="Seabed, interpolated", digits=1),
            charts.points("Soundings", table["east"], table["north"], INK, size=1.5, most=2500).probed(
                sampled | {"value": table["depth"]}, label="Seabed", digits=2
            ),
        ]
        caption = f"{datum} The picture is interpolated between the lines."
        views = {"Survey": charts.box_around(table["east"], table["north"])}
        blocks.append(charts.map_chart("Bathymetry", traces, views, caption))
    blocks.append(timeline.chart("Over time", along, "Depth (m)", "m", caption=datum, y_axis=DOWNWARD))
    return Section("Seabed", blocks)


def _surface(xy_m: Floats, depth_m: Floats) -> tuple[Floats, Floats, Floats]:
    """Linear between the soundings, and blank where they are far apart."""
    from scipy.spatial import Delaunay, KDTree

    cell_m = max(float(np.ptp(xy_m, axis=0).max()) / _MAP_CELLS, 0.1)
    centres_m, depths_m, _ = cell_means(xy_m, depth_m, cell_m)
    east_m, north_m = (np.arange(part.min() - 2 * cell_m, part.max() + 2 * cell_m, cell_m) for part in xy_m.T)
    nodes_m = np.stack(np.meshgrid(east_m, north_m), axis=-1)
    distance_m, nearest = KDTree(centres_m).query(nodes_m)
    grid_m = np.where(distance_m < 1.5 * cell_m, depths_m[nearest], np.nan)
    if np.linalg.matrix_rank(centres_m - centres_m.mean(axis=0), tol=cell_m) == 2:
        mesh = Delaunay(centres_m)
        triangle = mesh.find_simplex(nodes_m)
        corners, affine = mesh.simplices[triangle], mesh.transform[triangle]
        weights = np.einsum("...ij,...j", affine[..., :2, :], nodes_m - affine[..., 2, :])
        between_m = (np.dstack([weights, 1 - weights.sum(axis=-1)]) * depths_m[corners]).sum(axis=-1)
        # Most of a survey lies in triangles as long as its lines are far apart. Much longer ones span unflown water.
        longest_m = np.linalg.norm(centres_m[corners] - centres_m[np.roll(corners, 1, axis=-1)], axis=-1).max(axis=-1)
        inside = (triangle >= 0) & (distance_m < 20 * cell_m)
        if inside.any():
            grid_m = np.where(inside & (longest_m < 2 * np.median(longest_m[inside])), between_m, grid_m)
    return east_m, north_m, grid_m


def echogram_section(dive: Dive, timeline: Timeline) -> Section | None:
    """Both beams in one picture for each frequency, each bin at its depth."""
    beams = [
        (stream, dive.samples[name].table)
        for name, stream in dive.log.payload.items()
        if isinstance(stream, Echogram) and stream.sv_db.size and name in dive.samples and dive.samples[name].placed
    ]
    if not beams:
        return None
    pings = [charts.evenly(len(stream), 4 * _ECHOGRAM_CELLS[0]) for stream, _ in beams]
    beams = [
        (stream.take(rows), {name: values[rows] for name, values in table.items()})
        for (stream, table), rows in zip(beams, pings, strict=True)
    ]
    depths_m = [bin_depths_m(table, stream.sv_db.shape[2]) for stream, table in beams]
    bottom_m = max(float(np.nanmax(depth_m)) for depth_m in depths_m)
    if dive.has_seabed:
        soundings = trusted(dive.samples["soundings"].table)
        bottom_m = min(bottom_m, 1.1 * float(np.max(soundings["depth"] + soundings.get("tide", 0.0))))
    track = dive.solution.smoothed
    # No finer than the data, or the picture would have holes.
    columns = int(np.clip(min(map(len, pings)) // 2, 1, _ECHOGRAM_CELLS[0]))
    rows = int(np.clip(bottom_m / max(float(stream.bin_m.max()) for stream, _ in beams), 1, _ECHOGRAM_CELLS[1]))
    first_min, last_min = track.time_s[[0, -1]] / 60
    edges = np.linspace(0, max(bottom_m, 1.0), rows + 1), np.linspace(first_min, last_min, columns + 1)
    depth_m, minutes = ((part[1:] + part[:-1]) / 2 for part in edges)

    blocks = []
    for frequency_hz in np.unique(np.concatenate([stream.frequencies_hz[0] for stream, _ in beams]))[:_MOST_CHANNELS]:
        total, count = np.zeros((2, rows, columns))
        for (stream, _), bins_m in zip(beams, depths_m, strict=True):
            ping, channel = np.nonzero(stream.frequencies_hz == frequency_hz)
            power = 10 ** (stream.sv_db[ping, channel].astype(float) / 10)
            known = np.isfinite(power + bins_m[ping])
            where = bins_m[ping][known], np.broadcast_to(stream.time_s[ping, None] / 60, power.shape)[known]
            total += np.histogram2d(*where, edges, weights=power[known])[0]
            count += np.histogram2d(*where, edges)[0]
        with np.errstate(divide="ignore", invalid="ignore"):
            picture = charts.heatmap(minutes, depth_m, 10 * np.log10(total / count), "Sv, dB", _ECHO, (-100, -30))
        flown = charts.line("", track.time_s / 60, track.depth_m, INK, width=1, most=1500)
        traces = [picture.probed(label="Volume backscatter", unit="dB", digits=1), flown.unprobed]
        y_axis = {"range": [edges[0][-1], 0]}
        blocks.append(timeline.chart(f"{frequency_hz / 1e3:g} kHz", traces, "Depth (m)", "m", y_axis=y_axis))
    return Section("Echogram", [*blocks, "The black line is the vehicle."])


def plankton_section(dive: Dive, timeline: Timeline) -> Section | None:
    made = dive.samples.get("plankton")
    if not made or not made.placed:
        return None
    table = {name: values[np.isfinite(made.table["depth"])] for name, values in made.table.items()}

    def pooled(along: Floats, bins: int) -> tuple[Floats, Floats]:
        """Most frames are empty, so a concentration needs many."""
        volume_m3, edges = np.histogram(along, bins, weights=table["volume"])
        count, _ = np.histogram(along, edges, weights=table["count"])
        return (edges[1:] + edges[:-1]) / 2, count / np.where(volume_m3 > 0, volume_m3, np.nan)

    bins = int(np.clip(made.placed // 20, 1, 120))
    in_time = charts.line("", *pooled(_minutes(dive, table), bins), GREEN)
    in_depth = charts.line("", *pooled(table["depth"], min(bins, 25))[::-1], GREEN)
    per_m3, from_zero = "Particles per m³", {"rangemode": "tozero"}
    return Section(
        "Plankton",
        [
            timeline.chart("Over time", [in_time], per_m3, "per m³", y_axis=from_zero, half=True),
            Chart("With depth", [in_depth], per_m3, "Depth (m)", x_axis=from_zero, y_axis=DOWNWARD, half=True),
        ],
    )


def _minutes(dive: Dive, table: Table) -> Floats:
    return (table["time"] - dive.solution.start_s) / 60
