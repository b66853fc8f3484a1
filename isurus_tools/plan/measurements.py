"""What the instruments would measure along a route, in the form that the smoother takes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Strings
from isurus_core.log import Attitude, BeaconTracks, Depth, Fixes, Log, Propeller, Ranges, Usbl, Velocity
from isurus_core.mission import Beacon
from isurus_core.mission.platforms import top_speed_mps
from isurus_core.pings import pings_of
from isurus_core.samples import RangeKind
from isurus_core.streams.thrust import Thrust
from isurus_nav.kernel import Records
from isurus_nav.models import measured as models
from isurus_nav.models.epochs import BEAT_S, MEASUREMENT, measurements
from isurus_nav.models.prior import centre_m
from isurus_nav.models.sources import SOURCE_NUMBER
from isurus_sim.scenario import Scenario
from isurus_sim.schema.sensors import GnssKeys, LblKeys, UsblKeys
from isurus_sim.world import World
from isurus_smoother.full.prepared import Prepared
from isurus_tools.plan.bodies import STEP_S
from isurus_tools.plan.craft import beacons_ned_m, craft_tracks
from isurus_tools.plan.route import Route
from isurus_tools.plan.seabed import Sounded

# A long mission gets fewer measurements of each kind, which weigh more.
_MOST = 3000


@dataclass(frozen=True)
class Measurements:
    dive: Prepared
    worth: Floats  # for each epoch: how many good measurements it stands for
    bias_m: Floats  # of a range, where its ray crosses faster or slower water than the others
    tracks: BeaconTracks
    sounded: Sounded | None


class _Pings(NamedTuple):
    """Those that would be heard."""

    time_s: Floats
    beacon: Strings
    away_m: Floats  # the vehicle from the beacon: north, east and down
    worth: float
    bias_m: Floats

    @property
    def range_m(self) -> Floats:
        return np.maximum(np.linalg.norm(self.away_m, axis=1), 0.1)


def measure(scenario: Scenario, world: World, route: Route, sounded: Sounded | None) -> Measurements:
    sensors, end_s = scenario.simulation.sensors, route.time_s[-1]
    beat_s = np.linspace(0, end_s, min(math.ceil(end_s / BEAT_S), _MOST) + 1)
    parts = [_part(measurements(SOURCE_NUMBER["beat"], beat_s, since_s=np.r_[0, beat_s[:-1]]), 1.0)]
    if sensors.gnss and len(fix_s := route.time_s[route.has_fix]):
        gnss, every = sensors.gnss, math.ceil(len(fix_s) / _MOST)
        # The smoother takes one fix a second.
        worth = every * min(gnss.rate * STEP_S, 1.0) * (1 - gnss.dropout)
        parts.append(_part(measurements(SOURCE_NUMBER["gnss"], fix_s[::every], sigma=stated_sigma_m(gnss)), worth))
    tracks = craft_tracks(scenario, world, route)
    if (lbl := sensors.lbl) and scenario.lbl_beacons:
        parts.append(_ranges(scenario, tracks, _pings(scenario, world, route, tracks, lbl, scenario.lbl_beacons), lbl))
    if usbl := sensors.usbl:
        parts += _of_usbl(scenario, tracks, _pings(scenario, world, route, tracks, usbl, scenario.usbl_beacons), usbl)
    if sounded and len(sounded.soundings):
        every = math.ceil(len(sounded.soundings) / _MOST)
        soundings = sounded.soundings[::every].copy()
        soundings["pivot_m"] -= centre_m(scenario)
        parts.append(_part(soundings, every * sounded.good_share))
    measured = np.concatenate([part[0] for part in parts], dtype=MEASUREMENT)
    worths, bias_m = np.concatenate([part[1] for part in parts], axis=1)
    order = np.flatnonzero((worths > 0) & (measured["source"] != models.UNUSABLE))
    order = order[np.argsort(measured["time_s"][order], kind="stable")]
    mission = scenario.model_copy(update={"declination_deg": 0.0})
    dive = Prepared.of(_log(scenario, world, route), mission, measured[order], causal=False)
    dive = replace(dive, chart_memory_s=sounded.memory_s) if sounded else dive
    return Measurements(dive, worths[order], bias_m[order], tracks, sounded)


def stated_sigma_m(gnss: GnssKeys) -> float:
    """What the simulated receiver says of its fixes."""
    return max(math.hypot(gnss.noise, gnss.slow_error), 1e-3)


def _part(measured: Records, worth: float, bias_m: Floats | float = 0.0) -> tuple[Records, Floats]:
    return measured, np.array([np.full(len(measured), worth), np.broadcast_to(bias_m, len(measured))])


def _pings(
    scenario: Scenario,
    world: World,
    route: Route,
    tracks: BeaconTracks,
    keys: LblKeys | UsblKeys,
    beacons: Sequence[Beacon],
) -> _Pings:
    count, common = len(beacons), isinstance(keys, LblKeys) and keys.interrogation == "common"
    own_cycle_s = keys.period * (1 if common else count)
    cycle_s = max(own_cycle_s, route.time_s[-1] * count / _MOST)
    rounds, beacon = np.divmod(np.arange(math.ceil(route.time_s[-1] / cycle_s) * count), count)
    time_s, ids = (
        cycle_s * (rounds + (0 if common else beacon / count)),
        np.array([each.id for each in beacons])[beacon],
    )
    here_m, there_m = route.at(time_s), beacons_ned_m(scenario, tracks, ids, time_s)
    range_m = np.linalg.norm(here_m - there_m, axis=1)
    heard = (range_m <= keys.max_range) & (time_s <= route.time_s[-1])
    for spell in keys.spells:
        whose = ids == spell.beacon if spell.beacon else True
        heard &= ~(whose & (spell.start <= time_s) & (time_s < spell.start + spell.duration))
    time_s, range_m = time_s[heard], range_m[heard]

    bias_m = np.zeros(len(time_s))
    if world.ocean.keys.has_water and len(time_s):
        rays = zip(map(tuple, here_m[heard]), map(tuple, there_m[heard]), time_s, strict=True)
        slowness = 1 / np.array([world.ocean.sound_speed_mps(*ray) for ray in rays])
        bias_m = range_m * (slowness / np.average(slowness, weights=range_m**2 + 1) - 1)
    good = (1 - keys.dropout) * (1 - keys.missed) * (1 - keys.outliers) * (1 - keys.multipath)
    return _Pings(time_s, ids[heard], (here_m - there_m)[heard], good * cycle_s / own_cycle_s, bias_m)


def _ranges(scenario: Scenario, tracks: BeaconTracks, pings: _Pings, lbl: LblKeys) -> tuple[Records, Floats]:
    unknown, kind = np.full(pings.away_m.shape, np.nan), np.full(len(pings.time_s), RangeKind.RANGE.value)
    heard = pings_of(Ranges(pings.time_s, pings.beacon, kind, pings.range_m, unknown[:, 0], unknown), scenario)
    made = models.of_pings(heard, heard.sigma_m, tracks, scenario)
    made["one_way"] = lbl.one_way
    return _part(made, pings.worth, pings.bias_m)


def _of_usbl(
    scenario: Scenario, tracks: BeaconTracks, pings: _Pings, keys: UsblKeys
) -> Iterator[tuple[Records, Floats]]:
    """No value but the range and the elevation has a say in what a bearing is worth."""
    none, range_m = np.full(len(pings.time_s), np.nan), pings.range_m
    if keys.gives == "fixes":
        place_m = beacons_ned_m(scenario, tracks, pings.beacon, pings.time_s) + pings.away_m
        gnss = scenario.craft_of(scenario.usbl_beacons[0].id).gnss
        aside_m = (
            math.radians(keys.bearing_deg)
            * np.exp(1j * np.arctan2(pings.away_m[:, 1], pings.away_m[:, 0]))
            * 1j
            * range_m
        )
        all_round_m2 = keys.noise**2 + gnss.noise**2 + gnss.slow_error**2 + 1e-6
        cov_m2 = np.column_stack(
            [aside_m.real**2 + all_round_m2, aside_m.real * aside_m.imag, aside_m.imag**2 + all_round_m2]
        )
        fixes = Fixes(pings.time_s, none, none, place_m[:, 0], place_m[:, 1], cov_m2, np.full(len(none), ""))
        yield _part(models.of_fixes(fixes, 0, scenario), pings.worth)
        return
    elevation_rad = none if keys.elevation_deg is None else np.arcsin(pings.away_m[:, 2] / range_m)
    usbl = Usbl(pings.time_s, pings.beacon, range_m, 0 * range_m, elevation_rad)
    heard = pings_of(Ranges(), scenario, usbl)
    yield _part(models.of_pings(heard, heard.sigma_m, tracks, scenario), pings.worth, pings.bias_m)
    for angles in models.of_usbl(usbl, tracks, scenario):
        yield _part(angles, pings.worth)


def _in_body(route: Route, ned_mps: Floats) -> Floats:
    """The route has no roll."""
    level_mps = (ned_mps[:, :2] @ [1, 1j]) * np.exp(-1j * route.heading_rad)
    upright_mps = (level_mps.real + 1j * ned_mps[:, 2]) * np.exp(1j * route.pitch_rad)
    return np.column_stack([upright_mps.real, level_mps.imag, upright_mps.imag])


def _log(scenario: Scenario, world: World, route: Route) -> Log:
    time_s, level = route.time_s, np.zeros(len(route))
    log = Log(
        0.0,
        attitude=Attitude(time_s, route.heading_rad, route.pitch_rad, level),
        depth=Depth(time_s, route.ned_m[:, 2]),
    )
    # Each step's velocity holds until the next, so at a row it is the mean of two.
    water_mps = (route.water_mps + np.r_[route.water_mps[:1], route.water_mps[:-1]]) / 2
    if scenario.platform == "torpedo":
        speed_mps = np.hypot(*route.water_mps[:, :2].T) / np.cos(route.pitch_rad)
        speed_mps[0] = 0.0  # it gathers way while it has its first fixes, which then say little of the current
        log = replace(log, propeller=Propeller(time_s, speed_mps / scenario.speed_per_rpm))
    elif scenario.platform == "hovering" and scenario.simulation.sensors.thrust:
        shares = np.clip(_in_body(route, water_mps)[:, :2] / top_speed_mps(scenario), -1.0, 1.0)
        log = replace(log, thrust=Thrust(time_s, *shares.T))
    if not (dvl := scenario.simulation.sensors.dvl):
        return log
    body_mps = _in_body(route, water_mps + np.c_[route.current_mps + route.drift_mps, level])
    locked = world.ocean.seabed(*route.ned_m.T[:2]) - route.ned_m[:, 2] <= dvl.max_altitude
    return replace(log, velocity=Velocity(time_s, body_mps).take(locked))
