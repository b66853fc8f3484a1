"""Every science stream of a log, georeferenced."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.log import Log, is_within
from isurus_core.mission.schema import Mounts
from isurus_core.payload import SIZE_CENTRES_M, Altitude, Ctd, Echogram, Plankton
from isurus_core.streams.carried import Channel
from isurus_smoother.results.tables import Table
from isurus_smoother.science.ctd import is_too_slow_for_a_lag, process_ctd
from isurus_smoother.science.cycles import cycles_of
from isurus_smoother.science.georeference import Placer, beam_body
from isurus_smoother.science.soundings import START_DATUM, SURFACE_DATUM, TIDE_DATUM, Tide, soundings
from isurus_smoother.solution import Solution

BUILT_IN = ("ctd", "soundings", "echogram_down", "echogram_up", "plankton", "channels")
_ADDED_LATER = ("depth_uncertainty_95", "out_of_water", "dive", "profile", "not_usable")


@dataclass(frozen=True)
class Samples:
    table: Table
    notes: Mapping[str, Any] = field(default_factory=dict)  # how they were made

    @property
    def count(self) -> int:
        return len(self.table["time"])

    @property
    def placed(self) -> int:
        return int(np.isfinite(self.table["north"]).sum())


def payload_samples(log: Log, placer: Placer, tide: Tide | None, datum: str | None) -> dict[str, Samples]:
    made = {}
    for name, stream in log.payload.items():
        if isinstance(stream, Ctd):
            made[name] = _ctd(stream, placer)
        elif isinstance(stream, Altitude):
            own_datum = START_DATUM if placer.track.tide_m.any() else SURFACE_DATUM
            notes = {"datum": (datum or TIDE_DATUM) if tide else own_datum}
            made["soundings"] = Samples(soundings(stream, placer, tide, log.out_of_water_s), notes)
        elif isinstance(stream, Echogram):
            made[name] = _echogram(stream, placer, upward=name == "echogram_up")
        elif isinstance(stream, Plankton):
            made[name] = _plankton(stream, placer)
    if channels := {name: stream for name, stream in log.payload.items() if isinstance(stream, Channel)}:
        made["channels"] = _channels(channels, placer)
    return {
        name: marked(_with_depth_uncertainty(made[name], placer), log)
        for name in BUILT_IN
        if name in made and made[name].count
    }


def _with_depth_uncertainty(samples: Samples, placer: Placer) -> Samples:
    """That of the vehicle's depth, in a last column, unless the samples have one of their own."""
    if "depth_uncertainty_95" in samples.table:
        return samples
    track = placer.track
    sigma_m = np.interp(samples.table["time"] - placer.start_s, track.time_s, track.depth_sigma_m)
    column = np.where(np.isfinite(samples.table["depth"]), 1.96 * sigma_m, np.nan)
    return Samples({**samples.table, "depth_uncertainty_95": column}, samples.notes)


def marked(samples: Samples, log: Log) -> Samples:
    """With a column `out_of_water`, if the vehicle ever was."""
    if not len(log.out_of_water_s):
        return samples
    dry = is_within(np.round(samples.table["time"] - log.start_s, 6), log.out_of_water_s)
    return Samples({**samples.table, "out_of_water": dry}, samples.notes)


def numbered(samples: Mapping[str, Samples], solution: Solution) -> dict[str, Samples]:
    """With the columns `dive` and `profile`, if the vehicle is a glider."""
    cycles = cycles_of(solution)
    if not cycles:
        return dict(samples)
    made = {}
    for name, its in samples.items():
        numbers = cycles.columns(np.round(its.table["time"] - solution.start_s, 6))
        taken = {*numbers, *its.table}
        table = {_free_name(title, taken) if title in numbers else title: each for title, each in its.table.items()}
        made[name] = Samples(table | numbers, its.notes)
    return made


def _free_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_raw"
    return name


def series_samples(series: Table, placer: Placer, lever_body_m: tuple[float, float, float]) -> Samples:
    """Any table with a `time` on the log's own clock. A column named as one of ours gets `_raw` after its name."""
    table = placer.columns(placer.place(np.asarray(series["time"], float) - placer.start_s, lever_body_m))
    for name, values in series.items():
        if name != "time":
            table[_free_name(name, table)] = values
    return Samples(table, {"lever_arm": list(lever_body_m)})


def lever_arm(mounts: Mounts, where: str | None) -> tuple[float, float, float]:
    """`where` is the name of a mount, or forward, starboard and down with commas between."""
    if not where:
        return 0.0, 0.0, 0.0
    if where in Mounts.model_fields:
        return getattr(mounts, where).lever_body_m
    try:
        forward_m, starboard_m, down_m = map(float, where.split(","))
        if all(abs(part_m) <= 100 for part_m in (forward_m, starboard_m, down_m)):
            return forward_m, starboard_m, down_m
    except ValueError:
        pass
    raise InputError(
        f"{where} is neither a mount ({', '.join(Mounts.model_fields)}) nor forward,starboard,down within 100 m"
    )


def sample_findings(samples: Mapping[str, Samples], has_tide: bool) -> list[Finding]:
    findings = []
    for name, made in samples.items():
        if unplaced := made.count - made.placed:
            message = (
                f"{unplaced} of {made.count} {name} samples lie outside the track's times or in a gap of it, "
                "and have no position."
            )
            cure = "If they should lie inside, check that the instrument's clock agrees with the log's."
            grave = unplaced > 0.01 * made.count
            findings.append(Finding("samples_not_placed", "warning" if grave else "info", message, cure))
    table = samples["soundings"].table if "soundings" in samples else {}
    if has_tide and not table:
        findings.append(Finding("tide_unused", "info", "The log has no soundings, so the tide table was not used.", ""))
    if "tide" in table and (missing := int(np.isnan(table["tide"]).sum())):
        message = f"The tide table does not cover {missing} of {len(table['tide'])} soundings, so they have no depth."
        findings.append(Finding("tide_missing", "warning", message, "Give the tide for the whole dive, in UTC."))
    ctd = samples.get("ctd")
    if ctd and ctd.notes["lag_source"] == "not determined" and not is_too_slow_for_a_lag(ctd.table["time"]):
        message = "The CTD's lag could not be found from this dive, so none was corrected."
        findings.append(Finding("ctd_lag_unknown", "info", message, "Give it as science.ctd_lag in the mission."))
    return findings


def bin_depths_m(table: Table, bins: int) -> Floats:
    """The depth of the middle of each bin of each ping of a georeferenced echogram."""
    return table["depth"][:, None] + (table["bin_size"] * table["beam_down"])[:, None] * (np.arange(bins) + 0.5)


def _ctd(ctd: Ctd, placer: Placer) -> Samples:
    values, lag = process_ctd(ctd, placer.mission.science, placer.plane)
    table = placer.columns(placer.place(ctd.time_s, placer.mission.mounts.ctd.lever_body_m)) | values
    return Samples(table, {"lag": lag.seconds, "lag_source": lag.source})


def _channels(channels: Mapping[str, Channel], placer: Placer) -> Samples:
    """One table, with a row for each instant at which any of them was read."""
    time_s = np.empty(0)
    for channel in channels.values():
        if not np.array_equal(channel.time_s, time_s):
            time_s = np.union1d(time_s, channel.time_s)
    table, units = placer.columns(placer.place(time_s, (0.0, 0.0, 0.0))), {}
    for title, channel in channels.items():
        values = channel.values
        if len(channel) != len(time_s):
            values = np.full(len(time_s), np.nan)
            values[np.searchsorted(time_s, channel.time_s)] = channel.values
        name = _free_name(title, {*table, "latitude", "longitude", *_ADDED_LATER})
        table[name], units[name] = values, channel.unit
    return Samples(table, {"units": units})


def _echogram(echogram: Echogram, placer: Placer, upward: bool) -> Samples:
    """The transducer's place and the beam's direction, from which each bin's place follows."""
    mount = placer.mission.mounts.echosounder
    beam = placer.to_world(echogram.time_s, beam_body(mount, upward))
    table = placer.columns(placer.place(echogram.time_s, mount.lever_body_m))
    return Samples(
        table | {"beam_north": beam[:, 0], "beam_east": beam[:, 1], "beam_down": beam[:, 2], "bin_size": echogram.bin_m}
    )


def _plankton(plankton: Plankton, placer: Placer) -> Samples:
    count, volume_m3 = plankton.counts.sum(axis=1), plankton.volume_m3
    table = placer.columns(placer.place(plankton.time_s, placer.mission.mounts.camera.lever_body_m))
    return Samples(
        table
        | {
            "count": count,
            "volume": volume_m3,
            "concentration": count / np.where(volume_m3 > 0, volume_m3, np.nan),
            "mean_diameter": plankton.counts @ SIZE_CENTRES_M / np.where(count > 0, count, np.nan),
        }
    )
