"""A log as the fit takes it: the instants at which something was measured, with the dead reckoning up to each."""

import math
from dataclasses import dataclass

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_nav.compiled import compiled
from isurus_nav.models import fixes, inputs, observation, reckoning, state
from isurus_nav.models.observation import BEAT_S
from isurus_nav.models.ranging import BeaconField, Ping, excess_sigma_m, layer_shares
from isurus_nav.models.reckoning import Tally
from isurus_smoother.inputs import input_rows, pings_of


@dataclass(frozen=True)
class Dive:
    rows: Floats
    rig: Floats
    pings: list[Ping]
    nodes: Floats  # in time order; the first and the last enclose the rows
    tallies: Tally  # at each node
    since: Tally  # at each node's SINCE_S
    node_ping: Ints  # for each node, its place in `pings`, or -1

    @property
    def time_s(self) -> Floats:
        return self.nodes[:, observation.TIME]


@compiled
def tallies_at(rows: Floats, rig: Floats, time_s: Floats, order: Ints) -> Tally:
    """The tally at each time, which `order` sorts. Between rows it is interpolated; beyond them it stands still."""
    tallies = np.empty((len(time_s), reckoning.TALLY_SIZE), np.complex128)
    tally = reckoning.first_tally(rows[0], rig)
    before, row = tally.copy(), 0
    for index in order:
        while row < len(rows) - 1 and rows[row, inputs.TIME] < time_s[index]:
            row += 1
            if row == len(rows) - 1 or rows[row, inputs.TIME] >= time_s[index]:
                before = tally.copy()
            reckoning.advance(tally, rows[row - 1], rows[row], rig)
        begin_s, end_s = rows[max(row - 1, 0), inputs.TIME], rows[row, inputs.TIME]
        share = min((time_s[index] - begin_s) / (end_s - begin_s), 1.0) if row else 0.0
        for column in range(reckoning.TALLY_SIZE):
            tallies[index, column] = before[column] + share * (tally[column] - before[column])
    return tallies


def _nodes(kind: int, time_s: Floats, columns: dict[int, Floats]) -> Floats:
    nodes = np.zeros((len(time_s), observation.NODE_COLUMNS))
    for column, values in {observation.TIME: time_s, observation.SINCE_S: time_s, **columns}.items():
        nodes[:, column] = values
    nodes[:, observation.KIND] = kind
    return nodes


def _places(kind: int, time_s: Floats, place_m: Tally, sigma_m: Floats, span_s: Floats) -> Floats:
    columns = {observation.VALUE: place_m.real, observation.VALUE_EAST: place_m.imag, observation.SIGMA: sigma_m}
    return _nodes(kind, time_s, columns)[np.abs(time_s - np.clip(time_s, *span_s)) <= inputs.FRESH_S]


def _beats(time_s: Floats) -> Floats:
    """Every BEAT_S where there are rows, and at the first and the last."""
    beat_s = np.unique(np.concatenate([np.floor(time_s / BEAT_S) * BEAT_S, time_s[[0, -1]]]).clip(time_s[0]))
    return _nodes(observation.BEAT, beat_s, {observation.SINCE_S: np.concatenate([beat_s[:1], beat_s[:-1]])})


def centred_shares(depth_m: Floats, beacon_depth_m: Floats) -> Floats:
    """The SHARES of a dive's ranges, less their mean: the sound speed is then that of the dive's own paths."""
    shares = layer_shares(depth_m, beacon_depth_m)
    return shares - shares.mean(axis=0)


def dive_of(log: Log, mission: Mission, centre_m: complex) -> Dive:
    rows, rig, pings = input_rows(log, mission, causal=False), reckoning.rig_of(mission), pings_of(log, mission)
    span_s = log.attitude.time_s[[0, -1]]
    usable = [index for index, ping in enumerate(pings) if not ping.fault]
    usual_m = float(np.median([pings[index].sigma_m for index in usable] or [0.0]))
    ranges = [
        (p.arrival_s, observation.RANGE, p.beacon, p.range_m, 0.0, excess_sigma_m(p.sigma_m, usual_m), p.time_s)
        for p in map(pings.__getitem__, usable)
    ]
    known = log.positions
    parts = [
        np.pad(np.array(ranges).reshape(-1, observation.SHARES), ((0, 0), (0, state.LAYERS))),
        _beats(log.attitude.time_s),
        _places(observation.KNOWN, known.time_s, known.north_m + 1j * known.east_m - centre_m, known.sigma_m, span_s),
    ]
    if mission.plane and len(log.gnss):
        gnss = log.gnss.take(np.diff(np.floor(log.gnss.time_s), prepend=-math.inf) > 0)
        north_m, east_m = mission.plane.to_local(gnss.latitude_deg, gnss.longitude_deg)
        sigma_m = np.where((gnss.sigma_m > 0) & (gnss.sigma_m < math.inf), gnss.sigma_m, fixes.DEFAULT_FIX_SIGMA_M)
        parts.append(_places(observation.FIX, gnss.time_s, north_m + 1j * east_m - centre_m, sigma_m, span_s))
    nodes = np.concatenate(parts)
    order = np.lexsort((nodes[:, observation.KIND], nodes[:, observation.TIME]))
    nodes = nodes[order]
    node_ping = np.concatenate([usable, np.full(len(nodes) - len(usable), -1)]).astype(int)[order]
    wanted_s = np.concatenate([nodes[:, observation.TIME], nodes[:, observation.SINCE_S]])
    tallies, since = np.split(tallies_at(rows, rig, wanted_s, np.argsort(wanted_s)), 2)
    if usable:
        ranged = node_ping >= 0
        beacon_depth_m = BeaconField(mission).ned_m[nodes[ranged, observation.BEACON].astype(int), 2]
        depth_m = tallies[ranged, reckoning.TRANSDUCER_DEPTH].real
        nodes[ranged, observation.SHARES :] = centred_shares(depth_m, beacon_depth_m)
    return Dive(rows, rig, pings, nodes, tallies, since, node_ping)
