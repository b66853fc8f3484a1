"""Starts the bank, and offers it a new start when it seems lost. Both rest on measurements that agree."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.kernel import Record, Records, kernel, record_type
from isurus_nav.live import lone
from isurus_nav.live.bank import IN_BURST, MAX_HYPOTHESES, Bank, add_copy, forget, is_rough, place
from isurus_nav.live.record import LYING_MISSES, SETTLED_HITS, healthy_beacons
from isurus_nav.models import agreement, fixes, measurements, sources
from isurus_nav.models.algebra import pair, value
from isurus_nav.models.model import Model

WIDE_M = 30.0  # so wide that the measurement which follows decides
WIDE_RAD = 0.1  # the same, for a place from a bearing
VOUCHED_SIGMAS = 4.0  # a known position that is further off replaces the estimate
OFFER_EVERY = 4  # ranges; by then the last offer has won or is losing
SUSPECT_MISSES = 2  # in a row from one beacon
LOST_FIXES = 3  # rejected in a row
RESTART_LOG_WEIGHT = -11.0  # the cost of two outliers, so that an offer wins only on the measurements after it
RESTART_CURRENT_MPS = 0.2  # whatever lost the vehicle has probably misled the current as well
RECALIBRATE_MISSES = 6  # by then a plain restart has been offered, and has not won
# A rough regime can follow a wrong track for ever. So while one leads, the uncalibrated priors get a new chance.
ROUGH_RANGES, AFRESH_LOG_WEIGHT = 40, -6.0
LONGEST_BURST_S = 600.0  # for so long a burst gives no grounds for a restart
LONE_CURRENT_MPS = 0.05  # about how well the fit to one beacon finds the current
LONE_WIDENING, LONE_MARGIN_M = 1.5, 2.0  # the fit's model is simpler than the filter's

_PAST_RANGE = record_type(
    time_s=float, source=np.int64, range_m=float, depth_m=float, odom_m=complex, there_m=complex, one_way=np.bool_
)
_STATUS = record_type(started=np.bool_, ranges_since_offer=np.int64, place_s=float, place_m=complex, rough_share=float)


class Recent(NamedTuple):
    """What was lately measured, oldest first."""

    last_ranges: Records
    spaced_ranges: Records
    status: Records  # one record


class Search(NamedTuple):
    """Room to work in."""

    circles: Records
    places: Records
    lone: Floats


def first_recent(started: bool) -> tuple[Recent, Search]:
    last, spaced = np.zeros(agreement.WINDOW_RANGES, _PAST_RANGE), np.zeros(lone.KEPT_RANGES, _PAST_RANGE)
    last["time_s"] = spaced["time_s"] = -math.inf
    search = Search(
        np.zeros(lone.KEPT_RANGES, agreement.CIRCLE), np.zeros(2, agreement.PLACE), np.zeros(lone.WORK_SHAPE)
    )
    return Recent(last, spaced, np.array([(started, 0, -math.inf, 0j, 0.0)], _STATUS)), search


@kernel
def _remember(past: Records, epoch: Record) -> None:
    for k in range(len(past) - 1):
        past[k] = past[k + 1]
    newest = past[-1]
    newest.time_s, newest.source, newest.range_m = epoch.time_s, epoch.source, epoch.values[0]
    newest.depth_m, newest.odom_m = epoch.now.depth_m - epoch.there.lowered_m, epoch.now.sums.motion.nominal_m
    newest.there_m, newest.one_way = epoch.there.place_m[0], epoch.one_way


@kernel
def _circles(model: Model, bank: Bank, slot: int, past: Records, span_s: float, circles: Records) -> int:
    """Writes the ranges of the last `span_s`, about the beacons as one hypothesis has them. Returns how many."""
    at, x, newest, count = model.offsets[0], bank.mean[slot], past[-1], 0
    rotor = cmath.rect(1.0, x[at.heading_offset])
    for k in range(len(past)):
        if newest.time_s - past[k].time_s < span_s:
            circle, beacon = circles[count], model.sources[past[k].source].beacon
            north, down_m = at.beacon_place + 2 * beacon, past[k].depth_m - x[at.beacon_depth + beacon]
            clock = at.clock_offset if past[k].one_way else -1
            slant_m = past[k].range_m - value(x, clock) - x[at.range_offset]
            circle.moved_m = rotor * (newest.odom_m - past[k].odom_m)
            circle.centre_m = pair(x, north) + past[k].there_m * (1 + x[at.scale]) + circle.moved_m
            circle.radius_m = math.sqrt(max(slant_m**2 - down_m**2, 0.0))
            doubt_m2 = bank.cov[slot, north, north] + value(bank.cov[slot, clock], clock)
            circle.slack_m = agreement.slack_m(past[k].range_m, math.sqrt(max(doubt_m2, 0.0)))
            circle.age_s, circle.beacon = newest.time_s - past[k].time_s, beacon
            count += 1
    return count


@kernel
def _offer(model: Model, bank: Bank, source: Bank, slot: int, found: Records, log_weight: float, time_s: float) -> None:
    """Adds a hypothesis of `source` at each place. With a `log_weight`, it competes with those that there are."""
    current = model.offsets[0].current
    for k in range(len(found)):
        if bank.size[0] < 2 * MAX_HYPOTHESES:
            new = add_copy(bank, source, slot)
            place(model, bank, new, found[k].place_m, found[k].sigma_m, time_s)
            bank.notes[new].log_weight += log_weight
            if log_weight:
                bank.notes[new].parent = 0
                for index in range(current, current + 2 if current >= 0 else current):
                    bank.cov[new, index, index] += RESTART_CURRENT_MPS**2


@kernel
def _drop_first(bank: Bank, count: int) -> None:
    for rank in range(count, bank.size[0]):
        bank.slots[rank - count], bank.slots[rank] = bank.slots[rank], bank.slots[rank - count]
    bank.size[0] -= count


@kernel
def _start_at(model: Model, bank: Bank, found: Records, time_s: float) -> None:
    count = bank.size[0]
    for rank in range(count):
        _offer(model, bank, bank, bank.slots[rank], found, 0.0, time_s)
    _drop_first(bank, count)


@kernel
def _restart_at(model: Model, bank: Bank, found: Records, time_s: float) -> None:
    _offer(model, bank, bank, bank.slots[0], found, RESTART_LOG_WEIGHT, time_s)


@kernel
def _offer_each(
    model: Model, bank: Bank, source: Bank, past: Records, span_s: float, search: Search, log_weight: float
) -> None:
    """Offers each hypothesis of `source` the places that its own beacons give."""
    for rank in range(source.size[0]):
        slot = source.slots[rank]
        circles = search.circles[: _circles(model, source, slot, past, span_s, search.circles)]
        count = agreement.find_places(circles, search.places)
        _offer(model, bank, source, slot, search.places[:count], log_weight, past[-1].time_s)


@kernel
def _by_one_beacon(model: Model, bank: Bank, recent: Recent, search: Search, epoch: Record) -> None:
    """Offers the place that the last minutes give, if they hold one beacon only."""
    at, best, beacon = model.offsets[0], bank.slots[0], model.sources[epoch.source].beacon
    circles = search.circles[: _circles(model, bank, best, recent.spaced_ranges, lone.WINDOW_S, search.circles)]
    first = len(circles)
    while first and circles[first - 1].beacon == beacon:
        first -= 1
    place_m, sigma_m, current_mps = lone.locate(circles[first:], search.lone)
    if not math.isfinite(sigma_m):
        return
    newest, count, status = recent.spaced_ranges[-1], bank.size[0], recent.status[0]
    place_m += cmath.rect(1.0, bank.mean[best, at.heading_offset]) * (recent.last_ranges[-1].odom_m - newest.odom_m)
    search.places[0].place_m = place_m + current_mps * (epoch.time_s - newest.time_s)
    search.places[0].sigma_m = LONE_WIDENING * sigma_m + LONE_MARGIN_M
    _offer(model, bank, bank, best, search.places[:1], RESTART_LOG_WEIGHT if status.started else 0.0, epoch.time_s)
    if at.current >= 0:  # or the filter would have to find it again, and would lose the bearing meanwhile
        forget(bank, bank.slots[count], at.current, current_mps.real, LONE_CURRENT_MPS)
        forget(bank, bank.slots[count], at.current + 1, current_mps.imag, LONE_CURRENT_MPS)
    if not status.started:
        _drop_first(bank, count)
        status.started = True


@kernel
def _start_by_ranges(model: Model, bank: Bank, recent: Recent, search: Search) -> bool:
    """A doubt of the mission alone gives a start only once a full window has given none as stated."""
    past, count = recent.last_ranges, bank.size[0]
    circles = search.circles[: _circles(model, bank, bank.slots[0], past, agreement.WINDOW_S, search.circles)]
    if len(circles) == len(past) or agreement.find_places(circles, search.places):
        _offer_each(model, bank, bank, past, agreement.WINDOW_S, search, 0.0)
    if bank.size[0] == count:
        return False
    _drop_first(bank, count)
    return True


@kernel
def _restart_by_ranges(model: Model, bank: Bank, fresh: Bank, recent: Recent, search: Search, epoch: Record) -> bool:
    """False if the ranges agree on no place."""
    past, best, span_s = recent.last_ranges, bank.slots[0], agreement.WINDOW_S
    record = bank.records[best, epoch.source]
    circles = search.circles[: _circles(model, bank, best, past, span_s, search.circles)]
    found = search.places[: agreement.find_places(circles, search.places)]
    if not len(found):
        return False

    recent.status[0].ranges_since_offer = 0
    _restart_at(model, bank, found, epoch.time_s)
    # While it was lost, the filter may have bent its calibration to fit.
    if record.misses >= RECALIBRATE_MISSES or record.hits < SETTLED_HITS:
        _offer_each(model, bank, fresh, past, span_s, search, RESTART_LOG_WEIGHT)
    return True


@kernel
def _at_range(model: Model, bank: Bank, fresh: Bank, recent: Recent, search: Search, epoch: Record) -> None:
    _remember(recent.last_ranges, epoch)
    if epoch.time_s >= recent.spaced_ranges[-1].time_s + lone.SPACING_S:
        _remember(recent.spaced_ranges, epoch)
    status, record = recent.status[0], bank.records[bank.slots[0], epoch.source]
    status.ranges_since_offer += 1
    due = status.ranges_since_offer >= OFFER_EVERY
    if status.started:
        status.rough_share += (is_rough(bank.notes[bank.slots[0]].regime) - status.rough_share) / ROUGH_RANGES
        if status.rough_share > 0.5 and status.ranges_since_offer >= ROUGH_RANGES:
            status.ranges_since_offer = 0
            _offer_each(model, bank, fresh, recent.last_ranges, agreement.WINDOW_S, search, AFRESH_LOG_WEIGHT)
            return
        in_burst = record.mode == IN_BURST and epoch.time_s - record.hit_s < LONGEST_BURST_S
        alone = healthy_beacons(model, bank.records[bank.slots[0]], epoch.time_s, epoch.source) == 0
        if record.misses < SUSPECT_MISSES or not due or (in_burst and (not alone or model.sources[-1].beacon == 0)):
            return
        if _restart_by_ranges(model, bank, fresh, recent, search, epoch) or record.misses < LYING_MISSES:
            return
    elif _start_by_ranges(model, bank, recent, search):
        status.started = True
        return
    if due:
        status.ranges_since_offer = 0
        _by_one_beacon(model, bank, recent, search, epoch)


@kernel
def _at_place(model: Model, bank: Bank, recent: Recent, search: Search, epoch: Record) -> None:
    at, best, status, found = model.offsets[0], bank.slots[0], recent.status[0], search.places[:1]
    x, cov = bank.mean[best], bank.cov[best]
    place_m = found[0].place_m = measurements.place_of(model, x, epoch)
    aside_m = WIDE_RAD * epoch.values[1] if epoch.beacon >= 0 else 0.0
    found[0].sigma_m = math.sqrt(epoch.sigma**2 + WIDE_M**2 + aside_m**2)
    if model.sources[epoch.source].starts == sources.VOUCHED:
        spread_m2 = cov[at.position, at.position] + cov[at.position + 1, at.position + 1] + epoch.sigma**2
        if status.started and abs(place_m - pair(x, at.position)) <= VOUCHED_SIGMAS * math.sqrt(spread_m2):
            return
    else:
        since_s, apart_m = epoch.time_s - status.place_s, abs(place_m - status.place_m)
        status.place_s, status.place_m = epoch.time_s, place_m
        if (
            since_s >= agreement.WINDOW_S
            or apart_m >= fixes.FIX_SCATTER_M + aside_m + fixes.MAX_SURFACE_SPEED_MPS * since_s
        ):
            return
        if status.started:
            record = bank.records[best, epoch.source]
            lost = record.misses >= LOST_FIXES and epoch.time_s - record.hit_s >= model.sources[epoch.source].patience_s
            if lost and healthy_beacons(model, bank.records[best], epoch.time_s, -1) < 2:
                _restart_at(model, bank, found, epoch.time_s)
            return
    status.started = True
    _start_at(model, bank, found, epoch.time_s)


@kernel
def consider(model: Model, bank: Bank, fresh: Bank, recent: Recent, search: Search, epoch: Record) -> None:
    """Adds whatever hypotheses this epoch gives grounds for. `fresh` holds those that are not calibrated."""
    starts = model.sources[epoch.source].starts
    if starts == sources.CIRCLES:
        _at_range(model, bank, fresh, recent, search, epoch)
    elif starts != sources.NO_START:
        _at_place(model, bank, recent, search, epoch)
