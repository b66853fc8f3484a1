"""The full method's forward pass. The live navigator gives it an epoch at a time, and the smoother a whole dive."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.jit import for_types_of
from isurus_nav.compiled import compiled
from isurus_nav.kernel import Record, Records, kernel
from isurus_nav.live import allowances, readout, regimes, starting, update, widening
from isurus_nav.live.allowances import Unruled, Usual, first_allowances
from isurus_nav.live.bank import MAX_HYPOTHESES, NOTES, SLOTS, Bank, add_copy, empty_bank, reduce
from isurus_nav.live.families import Family, families_of, first_bank, suspects_of
from isurus_nav.live.learning import Learner, Lessons, first_learner
from isurus_nav.live.starting import Recent, Search, first_recent
from isurus_nav.models import inputs, measurements, motion, sources
from isurus_nav.models.algebra import copy_into, pair
from isurus_nav.models.declaration import Setup
from isurus_nav.models.lanes import aligned_zeros
from isurus_nav.models.layout import Layout
from isurus_nav.models.model import Model, model_of
from isurus_nav.models.sums import SUMS


class Belief(NamedTuple):
    """All that the filter knows after an epoch."""

    bank: Bank
    learner: Learner
    recent: Recent
    sums: Records  # one record, at that epoch
    blend: Records  # one record
    unruled: Unruled


class Tools(NamedTuple):
    fresh: Bank
    lessons: Lessons
    search: Search
    work: update.Work
    usual: Usual


class Trace(NamedTuple):
    """The hypotheses after each epoch, by falling weight, one epoch's after another's."""

    sizes: Ints  # 0 before the start
    notes: Records
    core: Floats  # the leading states


class Readings(NamedTuple):
    """Rows at which to read the filter as it passes. The first is that at which `sums` stand, and is not read."""

    rows: Floats
    sums: Records
    estimates: Records


@kernel
def _step(model: Model, belief: Belief, tools: Tools, epoch: Record) -> None:
    bank, status = belief.bank, belief.recent.status[0]
    update.predict(model, bank, belief.learner, tools.lessons, tools.work, belief.sums[0], epoch.now.sums)
    belief.sums[0] = epoch.now.sums
    if not measurements.row_count(model, epoch):
        return
    starting.consider(model, bank, tools.fresh, belief.recent, tools.search, epoch)
    if not status.started and model.sources[epoch.source].starts != sources.NO_START:
        return
    # The leader comes last: it teaches the noise levels, which would then flatter the others on this measurement.
    for rank in range(bank.size[0] - 1, -1, -1):
        update.branch(model, bank, belief.learner, tools.lessons, tools.work, bank.slots[rank], epoch)
    if model.sources[epoch.source].kind not in (sources.SLIP, sources.ELEVATION):
        regimes.allow_for_change(tools.work.regimes, bank)
    reduce(model, bank)
    if not bank.size[0]:  # every hypothesis overflowed, so the vehicle must be found again
        status.started = False
        for slot in range(tools.fresh.size[0]):
            add_copy(bank, tools.fresh, slot)


@compiled
def _run(model: Model, belief: Belief, tools: Tools, epochs: Records, trace: Trace, readings: Readings) -> None:
    bank, rows, row, traced = belief.bank, readings.rows, 1, 0
    for k in range(len(epochs)):
        _step(model, belief, tools, epochs[k])
        readout.blend(model, bank, belief.sums[0], belief.blend[0])
        started = belief.recent.status[0].started
        allowances.note(model, bank, belief.unruled, tools.usual, epochs[k])
        allowances.add_to(model, bank, belief.unruled, tools.usual, belief.sums[0], belief.blend[0])
        trace.sizes[k] = min(bank.size[0], MAX_HYPOTHESES) if started else 0
        for slot in bank.slots[: trace.sizes[k]]:
            trace.notes[traced] = bank.notes[slot]
            copy_into(trace.core[traced], bank.mean[slot])
            traced += 1
        while row < len(rows) and (k + 1 == len(epochs) or rows[row, inputs.TIME] < epochs[k + 1].time_s):
            sums, out = readings.sums[0], readings.estimates[row - 1]
            motion.advance(sums, rows[row - 1], rows[row], rows[row, inputs.TIME], model.vehicle[0])
            readout.read_pose(model, bank, belief.blend[0], belief.learner.levels, belief.sums[0], sums, rows[row], out)
            if not started:
                out.north_m = out.east_m = out.var_north_m2 = out.cov_north_east_m2 = out.var_east_m2 = math.nan
            row += 1


@compiled
def _read(
    model: Model, bank: Bank, levels: Floats, sums: Records, blend: Records,
    last: Records, row: Floats, time_s: float, spare: Records, out: Records,
) -> None:  # fmt: skip
    """It takes only a part of the belief, since each array that is passed costs time at every tick."""
    spare[0] = last[0]
    motion.advance(spare[0], row, row, time_s, model.vehicle[0])
    readout.read_pose(model, bank, blend[0], levels, sums[0], spare[0], row, out[0])
    readout.read_motion(model, bank, levels, last, row, spare, out[0])


class Rig(NamedTuple):
    """The filter under one layout of the state."""

    layout: Layout
    model: Model
    families: list[Family]
    belief: Belief
    tools: Tools


def _rig(setup: Setup, started: bool) -> Rig:
    layout = Layout(replace(setup, suspects=suspects_of(setup.mission)), pad=True)
    model, families = model_of(layout), families_of(layout)
    (learner, lessons), (recent, search) = first_learner(layout), first_recent(started)
    moves, states = layout.transition, aligned_zeros(3, layout.size)
    work = update.Work(
        regimes.regimes_of(layout),
        np.zeros(len(moves.links)),
        np.zeros(len(moves.drives)),
        states[0],
        states[1],
        states[2],
        np.zeros(layout.size, int),
    )
    bank = empty_bank(SLOTS, layout.size, len(model.sources))
    unruled, usual = first_allowances(layout, families, len(model.sources))
    belief = Belief(bank, learner, recent, np.zeros(1, SUMS), np.zeros(1, readout.BLEND), unruled)
    return Rig(layout, model, families, belief, Tools(first_bank(model, families), lessons, search, work, usual))


class Snapshot(NamedTuple):
    hypotheses: Bank
    rest: list[Any]
    rig: Rig


class BankFilter:
    """It takes on the states of a rare kind of measurement on first meeting one, so other dives do not pay."""

    def __init__(self, setup: Setup, started: bool) -> None:
        self._read: Callable[..., None] | None = None
        self._run: Callable[..., None] | None = None
        self._rigs: dict[frozenset[str], Rig] = {}
        self._use(_rig(replace(setup, used=setup.used - widening.RARE), started))
        self._put(self._rig.tools.fresh)
        self._core_size, self._spare, self._out = (
            self.layout.core_size,
            np.zeros(1, SUMS),
            np.zeros(1, readout.ESTIMATE),
        )
        self._no_readings = Readings(np.zeros((0, inputs.INPUT_COLUMNS)), self._spare, self._out)

    def _use(self, rig: Rig) -> None:
        self._rig = rig
        self.layout, self.model, self.families, self.belief, _ = rig
        self._started = self.belief.recent.status["started"]  # a view

    def _widen(self, used: frozenset[str]) -> Ints:
        """Returns the rank that each hypothesis, or that which it was made from, had before."""
        held, rest, old = self.snapshot()
        if used not in self._rigs:
            self._rigs[used] = _rig(replace(old.layout.setup, used=used), False)
        self._use(new := self._rigs[used])
        hypotheses, ranks = widening.widened(held, old.families, new.families)
        self._put(hypotheses)
        widening.teach(new.belief.learner, new.tools.lessons, old.belief.learner, old.tools.lessons)
        for part, saved in list(zip(self._rest(), rest, strict=True))[len(old.belief.learner) :]:
            part[...] = saved
        return ranks

    @property
    def started(self) -> bool:
        return bool(self._started[0])

    def run(self, epochs: Records, readings: Readings | None = None) -> Trace:
        """`belief.sums` must hold those at which the first step begins. Only that epoch may be of a new, rare kind."""
        needed, used = widening.needs(epochs[0]), self.layout.setup.used
        ranks = None if needed <= used else self._widen(used | needed)
        room = len(epochs) * MAX_HYPOTHESES
        trace = Trace(np.empty(len(epochs), int), np.empty(room, NOTES), np.empty((room, self._core_size)))
        known = self.model, self.belief, self._rig.tools
        if readings or len(epochs) > 1:
            _run(*known, epochs, trace, readings or self._no_readings)
        else:  # live
            self._run = self._run or for_types_of(_run, *known, epochs, trace, self._no_readings)
            self._run(*known, epochs, trace, self._no_readings)
        if ranks is not None:
            trace.notes["parent"][: trace.sizes[0]] = ranks[trace.notes["parent"][: trace.sizes[0]]]
        count = trace.sizes.sum()
        return Trace(trace.sizes, trace.notes[:count].copy(), trace.core[:count].copy())

    def read(self, last: Records, row: Floats, time_s: float) -> tuple[float, ...]:
        """The fields of a `NavEstimate`, from the last row and its sums. The place counts from the centre."""
        bank, learner, _, sums, blend, _ = self.belief
        arguments = self.model, bank, learner.levels, sums, blend, last, row, float(time_s), self._spare, self._out
        self._read = self._read or for_types_of(_read, *arguments)
        self._read(*arguments)
        return self._out.item()  # type: ignore[no-any-return]

    def on_chart(self) -> tuple[complex, Floats] | None:
        """Once it has taken a sounding: how far the chart lies off, and the covariance of the place on the chart."""
        if "chart_shift" not in self.layout:
            return None
        bank, at = self.belief.bank, self.layout.at
        x, cov = bank.mean[bank.slots[0]], bank.cov[bank.slots[0]]
        rows = cov[at.position : at.position + 2] + cov[at.chart_shift : at.chart_shift + 2]
        cov_m2 = rows[:, at.position : at.position + 2] + rows[:, at.chart_shift : at.chart_shift + 2]
        return complex(pair(x, at.chart_shift)), cov_m2

    @property
    def turn_rad(self) -> float:
        """What the best hypothesis adds to the instrument's heading."""
        bank = self.belief.bank
        return float(bank.mean[bank.slots[0], self.layout.at.heading_offset])

    def hypotheses(self) -> Bank:
        """A copy of those in use, by falling weight."""
        bank = self.belief.bank
        slots = bank.slots[: bank.size[0]]
        mean, cov, notes, records = (part.take(slots, axis=0) for part in bank[:4])
        return Bank(mean, cov, notes, records, np.arange(len(slots)), bank.size.copy())

    def snapshot(self) -> Snapshot:
        """A point to rewind to."""
        return Snapshot(self.hypotheses(), [part.copy() for part in self._rest()], self._rig)

    def restore(self, snapshot: Snapshot) -> None:
        self._use(snapshot.rig)
        self._put(snapshot.hypotheses)
        for part, saved in zip(self._rest(), snapshot.rest, strict=True):
            part[...] = saved

    def _rest(self) -> tuple[Any, ...]:
        return *self.belief.learner, *self.belief.recent, self.belief.sums, self.belief.blend, *self.belief.unruled

    def _put(self, hypotheses: Bank) -> None:
        bank = self.belief.bank
        for part, saved in zip(bank[:4], hypotheses[:4], strict=True):
            part[: len(saved)] = saved
        bank.slots[:], bank.size[:] = np.arange(SLOTS), hypotheses.size
