"""The live filter, run over the dive. It gives the real-time track, and its winner's history is the first guess."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.track import Track
from isurus_nav.live import bank, widening
from isurus_nav.live.families import Family
from isurus_nav.live.filter import BankFilter, Readings, Trace
from isurus_nav.live.readout import ESTIMATE
from isurus_nav.models import inputs
from isurus_nav.models.epochs import first_sums
from isurus_nav.models.layout import Layout
from isurus_nav.models.prior import centre_m
from isurus_smoother.full.prepared import Prepared

CHUNK_EPOCHS = 500  # there is room for a full bank after each of so many
RIVAL_APART_M = 10.0
LONGEST_LOSS_S = 900.0
FINDING_S = 60.0  # the sources that are believed within this time of a restart are those that gave it
COURSE_S, FAR_TURN_RAD, STEADY_TURN = 30.0, np.pi / 3, 0.7  # the last is the length of the mean direction
FALSE_START_S = 300.0
_AS_READ = "depth_m", "heading_rad", "pitch_rad", "roll_rad"
_POSE = *_AS_READ, "north_m", "east_m", "var_north_m2", "cov_north_east_m2", "var_east_m2", "var_heading_rad2"


class Loss(NamedTuple):
    """Epochs. Either something moved the vehicle between the last two, or the bank was wrong since the first."""

    suspect: int
    last_known: int
    found: int


@dataclass(frozen=True)
class FirstPass:
    layout: Layout
    states: Floats  # at each epoch
    verdicts: Ints
    levels: Floats
    family: Family
    losses: list[Loss]
    rivals: list[tuple[float, Floats]]  # the probability of a distant track that fits too, and its offset at each epoch
    regimes: Ints | int = 0  # at each epoch, or throughout


def _run(live: BankFilter, dive: Prepared) -> tuple[Trace, Track]:
    time_s, centre = dive.rows[:, inputs.TIME], centre_m(dive.mission)
    sums = first_sums(dive.rows[0], live.model.vehicle)
    live.belief.sums[:] = sums
    poses, traces = {name: np.empty(len(time_s)) for name in _POSE}, []
    firsts = sorted({*range(0, len(dive.epochs), CHUNK_EPOCHS), *widening.first_needs(dive.epochs)})
    first_rows = [*np.searchsorted(time_s, dive.time_s[firsts]), len(time_s)]
    for epochs, (begin, end) in zip(np.split(dive.epochs, firsts[1:]), pairwise(first_rows), strict=True):
        rows = dive.rows[np.arange(begin - 1, end).clip(0)]
        estimates = np.zeros(end - begin, ESTIMATE)
        traces.append(live.run(epochs, Readings(rows, sums, estimates)))
        for name, column in poses.items():
            column[begin:end] = estimates[name]
    covs = [poses[name] for name in ("var_north_m2", "cov_north_east_m2", "cov_north_east_m2", "var_east_m2")]
    track = Track(
        time_s=time_s.copy(),
        north_m=poses["north_m"] + centre.real,
        east_m=poses["east_m"] + centre.imag,
        cov_ne_m2=np.column_stack(covs).reshape(-1, 2, 2),
        heading_sigma_rad=np.sqrt(np.abs(poses["var_heading_rad2"])),
        **{name: poses[name] for name in _AS_READ},
    )
    return Trace(*(np.concatenate(parts, dtype=parts[0].dtype) for parts in zip(*traces, strict=True))), track


def _lineage(trace: Trace, begun: int, rank: int) -> Ints:
    """Where in the trace a hypothesis of the last epoch, and its ancestors, are. Before the start it is the first."""
    parents, line = trace.notes["parent"].tolist(), []
    for first in (np.cumsum(trace.sizes) - trace.sizes)[begun:][::-1].tolist():
        line.append(first + rank)
        rank = parents[first + rank]
    return np.array([line[-1]] * begun + line[::-1])


def _last_known(dive: Prepared, verdicts: Ints, found: int) -> int:
    """The earliest of the last measurements that were believed, among the sources that found the vehicle again."""
    first, last = np.searchsorted(dive.time_s, dive.time_s[found] + np.array([-LONGEST_LOSS_S, FINDING_S]))
    taken = (verdicts[first:last] <= bank.REFLECTED) & dive.aiding[first:last]
    believed = first + np.flatnonzero(taken)
    source = dive.source[believed]
    lasts = [
        believed[(source == one) & (believed < found)].max(initial=first) for one in set(source[believed >= found])
    ]
    return int(min(lasts, default=first))


def _reckon_back(dive: Prepared, layout: Layout, states: Floats, begun: int) -> None:
    motion, x = dive.epochs["now"]["sums"]["motion"][: begun + 1], states[begun]
    moved_m = motion["nominal_m"] * np.exp(1j * x[layout.at.heading_offset])
    moved_m += motion["wet_s"] * complex(*x[layout["current"]])
    states[: begun + 1, layout["position"]] += (moved_m - moved_m[-1]).view(float).reshape(-1, 2)


def _compass_bias_rad(dive: Prepared, layout: Layout, states: Floats, rough: bool) -> float:
    """The live filter follows headings with another zero by turning the DVL, or in a rough regime throughout."""
    bias_rad = float(states[-1, layout.at.heading_offset])
    by_dvl = "dvl_gain" in layout
    if "speed_gain" in layout and (by_dvl or not rough):
        return bias_rad
    every = np.flatnonzero(np.diff(dive.time_s // COURSE_S, prepend=-np.inf))
    moved_m = np.diff(states[every][:, layout["position"]] @ [1, 1j])
    turns = moved_m * np.diff(dive.epochs["now"]["sums"]["motion"]["nominal_m"][every]).conj()
    mean = np.mean(turns / (np.abs(turns) + 1e-9)) if len(turns) else 0j
    far = abs(np.angle(mean * np.exp(-1j * bias_rad))) > FAR_TURN_RAD
    return float(np.angle(mean)) if far and abs(mean) > STEADY_TURN and (by_dvl or rough) else bias_rad


def first_pass(dive: Prepared, started: bool) -> tuple[FirstPass | None, Track]:
    """And the real-time track. There is no pass if the measurements never agreed on a start."""
    live = BankFilter(dive.setup, started)
    trace, track = _run(live, dive)
    begun = int(np.flatnonzero(trace.sizes == 0).max(initial=-1)) + 1
    if begun == len(trace.sizes):
        return None, track

    layout, final, line = live.layout, live.hypotheses(), _lineage(trace, begun, 0)
    states, position = np.tile(final.mean[0], (len(line), 1)), layout["position"]
    states[:, : trace.core.shape[1]] = trace.core[line]
    states[:, layout.at.heading_offset] = np.unwrap(states[:, layout.at.heading_offset])
    if "deviation" in layout:  # a compass's bias hardly changes, and is best known at the end
        rough = np.isin(trace.notes["regime"][line], (bank.TUNED, bank.WANDERING)).mean() < 0.5
        states[:, layout.at.heading_offset] = _compass_bias_rad(dive, layout, states, rough)
    _reckon_back(dive, layout, states, begun)

    notes = trace.notes[line]
    verdicts = np.where(np.arange(len(line)) < begun, bank.UNSTARTED, notes["verdict"])
    placed = np.flatnonzero(notes["placed_s"] > np.concatenate([[-np.inf], notes["placed_s"][:-1]]))
    losses, before = [], 0
    for found in placed[started | (placed > begun)].tolist():
        known = _last_known(dive, verdicts, found)
        brief = dive.time_s[found] - dive.time_s[max(before, begun)] < FALSE_START_S
        losses.append(Loss(min(before, known) if brief else known, known, found))
        before = found

    rivals, weights = [], np.exp(final.notes["log_weight"])
    reach_m = max(RIVAL_APART_M, 3 * np.sqrt(final.cov[0, position, position].sum()))
    for rank in np.flatnonzero(final.notes["log_weight"] > bank.FAINT_LOG_WEIGHT).tolist():
        if np.hypot(*(final.mean[rank, position] - final.mean[0, position])) > reach_m:
            offset_m = (trace.core[_lineage(trace, begun, rank)] - trace.core[line])[:, position]
            rivals.append((weights[rank] / weights.sum(), offset_m))
    family = live.families[final.notes["family"][0]]
    levels = live.belief.learner.levels
    return FirstPass(layout, states, verdicts, levels, family, losses, rivals, notes["regime"]), track
