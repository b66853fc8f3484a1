"""A log as the full method takes it: its measurements in time order, and the rows of dead reckoning between them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.beacon_tracks import local_m
from isurus_core.evidence import Belief
from isurus_core.log import Log, is_within
from isurus_core.mission import Mission
from isurus_core.pings import Pings, excess_sigma_m
from isurus_nav.kernel import Records
from isurus_nav.models import epochs, fixes, measured
from isurus_nav.models.blocks import FIX_SOURCES, TOTALS
from isurus_nav.models.declaration import Setup
from isurus_nav.models.prior import centre_m
from isurus_nav.models.repeats import find_repeats, is_repeat
from isurus_nav.models.sources import FIRST_BEACON, INSTRUMENTS, SOURCE_NUMBER, sources_of
from isurus_nav.models.sums import vehicle_of
from isurus_nav.models.water import layers_down_to
from isurus_smoother.inputs import covered_pings, input_rows, is_covered
from isurus_smoother.time_axis import beats_of


def _places(log: Log, mission: Mission) -> dict[str, tuple[Floats, Floats, Floats, Floats]]:
    """For each source of places: their times, north, east and sigma."""
    known = log.positions
    places = {"known": (known.time_s, known.north_m, known.east_m, known.sigma_m)}
    if mission.plane:
        gnss = log.gnss
        north_m, east_m = mission.plane.to_local(gnss.latitude_deg, gnss.longitude_deg)
        places["gnss"] = gnss.time_s, north_m, east_m, fixes.fix_sigma_m(gnss.sigma_m, mission)
    return places


def spaced(time_s: Floats, name: str) -> Bools:
    spacing_s = INSTRUMENTS[SOURCE_NUMBER[name]].spacing_s
    return np.diff(time_s // spacing_s, prepend=-math.inf) > 0 if spacing_s else np.ones(len(time_s), bool)


def _parts(log: Log, mission: Mission, pings: Pings) -> Iterator[tuple[Records, Ints]]:
    """Measurements, each with its row among the pings, or in its own stream of the log."""
    usable = np.flatnonzero(pings.fault == "")
    usable = usable[np.argsort(pings.arrival_s[usable], kind="stable")]
    heard, time_s, centre = pings.take(usable), log.attitude.time_s, centre_m(mission)
    ranges = measured.of_pings(heard, excess_sigma_m(heard.sigma_m), log.beacons, mission)
    pings.fault[usable[ranges["source"] == measured.UNUSABLE]] = "no_beacon_track"
    yield ranges, usable
    for beats in (beats_of(log, mission), epochs.measurements(SOURCE_NUMBER["beat"], time_s[[0, -1]])):
        yield beats, np.full(len(beats), -1)
    for name, (at_s, north_m, east_m, sigma_m) in _places(log, mission).items():
        rows = np.flatnonzero(is_covered(log, at_s) & spaced(at_s, name))
        made = epochs.measurements(
            SOURCE_NUMBER[name], at_s, north_m - centre.real, east_m - centre.imag, sigma=sigma_m
        )
        yield made[rows], rows
    if len(rows := np.flatnonzero(pings.fault[pings.by_usbl] == "")):
        for angles in measured.of_usbl(log.usbl.take(rows), log.beacons, mission):
            yield angles, rows
    if log.chart is not None:
        altitude = log.stream("altitude")
        rows = np.flatnonzero(is_covered(log, altitude.time_s) & (altitude.altitude_m > 0))
        rows = rows[~is_within(altitude.time_s[rows], log.out_of_water_s)]
        rows = rows[spaced(altitude.time_s[rows], "sounding")]
        yield epochs.measurements(SOURCE_NUMBER["sounding"], altitude.time_s[rows], altitude.altitude_m[rows]), rows
    rows = np.flatnonzero(is_covered(log, log.same_spots[:, :2]).all(axis=1))
    for at_s in log.same_spots[rows, :2].T:
        yield epochs.measurements(SOURCE_NUMBER["spot"], at_s, 0.0, 0.0, np.arange(len(rows))), rows
    placed = is_covered(log, log.fixes.time_s) & np.isfinite(local_m(log.fixes, mission.plane))
    for number, source in enumerate(dict.fromkeys(log.fixes.source[placed].tolist())):
        rows = np.flatnonzero(placed & (log.fixes.source == source))
        rows = rows[spaced(log.fixes.time_s[rows], FIX_SOURCES[0])]
        yield measured.of_fixes(log.fixes.take(rows), number, mission), rows


def measurements_of(log: Log, mission: Mission, pings: Pings) -> tuple[Records, Ints]:
    """In time order, the first and the last enclosing the attitude samples; and the row that each comes from.

    A ping that its beacon's track does not cover, or that a fix repeats, is given that fault.
    """
    parts, rows = zip(*_parts(log, mission, pings), strict=True)
    made = np.concatenate(parts, dtype=epochs.MEASUREMENT)
    order = np.lexsort((made["since_s"], made["source"], made["time_s"]))
    order = order[made["source"][order] != measured.UNUSABLE]
    made, own_rows = made[order], np.concatenate(rows)[order]
    twice = is_repeat(made, find_repeats(made, mission))
    pings.fault[own_rows[twice & (made["source"] >= FIRST_BEACON)]] = "same_ping"
    return made[~twice], own_rows[~twice]


@dataclass(frozen=True)
class Prepared:
    mission: Mission
    rows: Floats
    epochs: Records
    chart_memory_s: float = Setup.chart_memory_s
    chart_shift_m: float = Setup.chart_shift_m
    from_other_dives: Belief | None = None

    @classmethod
    def of(cls, log: Log, mission: Mission, made: Records, causal: bool) -> "Prepared":
        rows = input_rows(log, mission, causal)
        reckoned = epochs.epochs_of(made, rows, sources_of(mission), vehicle_of(mission), causal)
        return cls(mission, rows, reckoned, from_other_dives=None if causal else log.from_other_dives)

    @cached_property
    def time_s(self) -> Floats:
        return self.epochs["time_s"].copy()

    @cached_property
    def source(self) -> Ints:
        return self.epochs["source"].copy()

    @cached_property
    def aiding(self) -> Bools:
        return epochs.is_aiding(self.epochs)

    @cached_property
    def paths_m(self) -> Floats:
        """The depths at the two ends of each range."""
        ranged, beacon_m = self.source >= FIRST_BEACON, np.array([beacon.depth for beacon in self.mission.beacons])
        return np.column_stack([self.epochs["now"]["depth_m"][ranged], beacon_m[self.source[ranged] - FIRST_BEACON]])

    @cached_property
    def setup(self) -> Setup:
        totals = self.epochs["now"]["sums"]["totals"]
        used = {name for name, grown in zip(TOTALS, totals[-1] != totals[0], strict=True) if grown}
        heard = np.unique(self.source[self.aiding])
        used |= {"beat"} | {name for name, source in SOURCE_NUMBER.items() if source in heard}
        used |= {"one_way"} if self.epochs["one_way"].any() else set()
        heads = np.unique(self.epochs["beacon"][self.source == SOURCE_NUMBER["bearing"]])
        used |= {f"head {self.mission.beacons[beacon].id}" for beacon in heads}
        return Setup(
            self.mission,
            frozenset(used),
            layers_down_to(self.mission, self.paths_m.max(initial=0.0)),
            chart_memory_s=self.chart_memory_s,
            chart_shift_m=self.chart_shift_m,
            spots=int(np.sum(self.source == SOURCE_NUMBER["spot"])) // 2 * ("spot" in used),
        )


def prepare(log: Log, mission: Mission) -> tuple[Pings, Ints, Prepared, Prepared]:
    """The pings; the row that each epoch comes from; the dive as it was known at each instant, and as it is now."""
    pings = covered_pings(log, mission)
    made, epoch_rows = measurements_of(log, mission, pings)
    return pings, epoch_rows, Prepared.of(log, mission, made, True), Prepared.of(log, mission, made, False)
