"""Starts the bank, and offers it a new start when it seems lost. Both rest on measurements that agree."""

import cmath
import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.compiled import compiled
from isurus_nav.live import hypothesis as hyp
from isurus_nav.live import lone
from isurus_nav.live.hypothesis import LOG_WEIGHT, NOTES, RECORDS, STATE, copy_hypothesis, place
from isurus_nav.live.record import SETTLED_HITS, healthy_beacons, in_burst
from isurus_nav.models import agreement, fixes, observation, reckoning, state
from isurus_nav.models.reckoning import Tally
from isurus_nav.models.state import copy_into, pair, set_pair

# The recent past: rows for spaced ranges of the last minutes, then for the very last ranges, each oldest first; one
# for the last fix; and one of notes.
TIME, BEACON, RANGE, DEPTH, ODOM, PLACE = 0, 1, 2, 3, 4, 6
LAST_FIX, SHARED = -2, -1
STARTED, RANGES_SINCE_OFFER = 0, 1

WIDE_M = 30.0  # so wide that the measurement which follows decides
OFFER_EVERY = 4  # ranges
RESTART_LOG_WEIGHT = -11.0
RECALIBRATE_LOG_WEIGHT = -11.0
LONE_CURRENT_MPS = 0.05


def first_recent(started: bool) -> Floats:
    recent = np.zeros((lone.KEPT_RANGES + agreement.WINDOW_RANGES + 2, 8))
    recent[:SHARED, TIME] = -1e18
    recent[SHARED, STARTED] = started
    return recent


@compiled
def _window(rows: Floats, best: Floats, odom_m: complex, time_s: float, span_s: float) -> Floats:
    window, count = np.empty((len(rows), 6)), 0
    rotor = cmath.rect(1.0, best[STATE, state.HEADING_OFFSET])
    for past in rows:
        if time_s - past[TIME] < span_s:
            beacon, row = state.BEACONS + state.PER_BEACON * int(past[BEACON]), window[count]
            set_pair(row, agreement.CENTRE_N, pair(best[STATE], beacon) + rotor * (odom_m - pair(past, ODOM)))
            down_m = past[DEPTH] - best[STATE, beacon + state.BEACON_DEPTH]
            row[agreement.RADIUS] = math.sqrt(max(past[RANGE] ** 2 - down_m**2, 0.0))
            row[agreement.SLACK] = agreement.slack_m(past[RANGE], math.sqrt(max(best[beacon, beacon], 0.0)))
            row[agreement.AGE], row[agreement.BEACON] = time_s - past[TIME], past[BEACON]
            count += 1
    return window[:count]


@compiled
def _offer(bank: Floats, keep: bool, templates: Floats, places: Floats, log_weight: float, time_s: float) -> Floats:
    """The bank if it is kept, and each template at each place."""
    count = len(bank) if keep else 0
    wider = np.empty((count + len(templates) * len(places), bank.shape[1], bank.shape[2]))
    for index in range(count):
        copy_hypothesis(wider[index], bank[index])
    for row in places:
        for template in templates:
            one = wider[count]
            copy_hypothesis(one, template)
            place(one, pair(row, agreement.NORTH), row[agreement.SIGMA], time_s)
            one[NOTES, LOG_WEIGHT] += log_weight
            if keep:  # whatever lost the vehicle has probably misled the current as well
                one[NOTES, hyp.PARENT] = 0
                one[state.CURRENT, state.CURRENT] += 0.2**2
                one[state.CURRENT + 1, state.CURRENT + 1] += 0.2**2
            count += 1
    return wider


@compiled
def _one_place(place_m: complex, sigma_m: float) -> Floats:
    places = np.zeros((1, 5))
    set_pair(places[0], agreement.NORTH, place_m)
    places[0, agreement.SIGMA] = sigma_m
    return places


@compiled
def _by_one_beacon(bank: Floats, keep: bool, recent: Floats, odom_m: complex, time_s: float) -> Floats:
    """The bank, with the hypothesis that the last minutes give if they hold one beacon only. Empty if there is none."""
    best, beacon = bank[0], recent[LAST_FIX - 1, BEACON]
    window = _window(recent[: lone.KEPT_RANGES], best, odom_m, time_s, lone.WINDOW_S)
    first = len(window)
    while first and window[first - 1, agreement.BEACON] == beacon:
        first -= 1
    fit = lone.locate(window[first:], pair(best[STATE], state.BEACONS + state.PER_BEACON * int(beacon)))
    if not len(fit):
        return bank[:0]
    places = _one_place(pair(fit, lone.PLACE), 1.5 * fit[lone.SIGMA] + 2.0)
    wider = _offer(bank, keep, bank[:1], places, RESTART_LOG_WEIGHT if keep else 0.0, time_s)
    for axis in range(2):  # or the filter would have to find the current again, and would lose the bearing meanwhile
        hyp.forget(wider[-1], state.CURRENT + axis, fit[lone.CURRENT + axis], LONE_CURRENT_MPS)
    return wider


@compiled
def _remember(rows: Floats, node: Floats, tally: Tally) -> None:
    for k in range(len(rows) - 1):
        copy_into(rows[k], rows[k + 1])
    newest = rows[-1]
    newest[TIME], newest[BEACON] = node[observation.TIME], node[observation.BEACON]
    newest[RANGE], newest[DEPTH] = node[observation.VALUE], tally[reckoning.TRANSDUCER_DEPTH].real
    set_pair(newest, ODOM, tally[reckoning.NOMINAL])


@compiled
def _at_range(bank: Floats, fresh: Floats, recent: Floats, node: Floats, tally: Tally) -> Floats:
    time_s, beacon, odom_m = node[observation.TIME], int(node[observation.BEACON]), tally[reckoning.NOMINAL]
    _remember(recent[lone.KEPT_RANGES : LAST_FIX], node, tally)
    if time_s >= recent[lone.KEPT_RANGES - 1, TIME] + lone.SPACING_S:
        _remember(recent[: lone.KEPT_RANGES], node, tally)
    shared, best = recent[SHARED], bank[0]
    shared[RANGES_SINCE_OFFER] += 1
    started, due = shared[STARTED] > 0, shared[RANGES_SINCE_OFFER] >= OFFER_EVERY
    misses = best[RECORDS, 4 * beacon + hyp.MISSES]
    if started and (misses < 2 or not due or in_burst(best, beacon, time_s)):
        return bank

    window = _window(recent[lone.KEPT_RANGES : LAST_FIX], best, odom_m, time_s, agreement.WINDOW_S)
    # After a run of misses only the ranges since it began can say where the vehicle is now.
    run = 0
    while run < len(window) and best[RECORDS, 4 * int(window[-1 - run, agreement.BEACON]) + hyp.HIT_S] < (
        time_s - window[-1 - run, agreement.AGE]
    ):
        run += 1
    if started and run >= agreement.MIN_SUPPORT - 1:
        window = window[max(len(window) - run - 2, 0) :]
    places = agreement.agreeing_places(window)
    if not len(places):
        if not due or (started and misses < 4):
            return bank
        shared[RANGES_SINCE_OFFER] = 0
        wider = _by_one_beacon(bank, started, recent, odom_m, time_s)
        shared[STARTED] = started or len(wider) > 0
        return wider if len(wider) else bank
    if not started:
        shared[STARTED] = 1
        return _offer(bank, False, bank, places, 0.0, time_s)

    # Among many outliers a few always agree on somewhere. A distant place must beat the present one on the same ranges.
    here_m = pair(best[STATE], state.POSITION)
    distant = abs(pair(places[0], agreement.NORTH) - here_m) > 2 * places[0, agreement.SIGMA]
    if distant and places[0, agreement.SUPPORT] < agreement.support_for(window, here_m, 0.0)[1] + 2:
        return bank
    shared[RANGES_SINCE_OFFER] = 0
    wider = _offer(bank, True, bank[:1], places, RESTART_LOG_WEIGHT, time_s)
    # While it was lost, the filter may have bent its calibration to fit.
    if misses >= 6 or best[RECORDS, 4 * beacon + hyp.HITS] < SETTLED_HITS:
        wider = _offer(wider, True, fresh, places, RECALIBRATE_LOG_WEIGHT, time_s)
    return wider


@compiled
def _at_place(bank: Floats, recent: Floats, node: Floats) -> Floats:
    time_s, best, shared, last = node[observation.TIME], bank[0], recent[SHARED], recent[LAST_FIX]
    place_m = pair(node, observation.VALUE) * (1 + best[STATE, state.SCALE])
    sigma_m = math.sqrt(node[observation.SIGMA] ** 2 + WIDE_M**2 + best[state.SCALE, state.SCALE] * abs(place_m) ** 2)
    places = _one_place(place_m, sigma_m)
    if node[observation.KIND] == observation.KNOWN:
        reach_m = 4 * math.sqrt(best[0, 0] + best[1, 1] + node[observation.SIGMA] ** 2)
        if shared[STARTED] and abs(place_m - pair(best[STATE], state.POSITION)) <= reach_m:
            return bank
    else:
        since_s = time_s - last[TIME]
        reach_m = fixes.FIX_SCATTER_M + fixes.MAX_SURFACE_SPEED_MPS * since_s
        confirmed = since_s < agreement.WINDOW_S and abs(place_m - pair(last, PLACE)) < reach_m
        last[TIME] = time_s
        set_pair(last, PLACE, place_m)
        if not confirmed:
            return bank
        if shared[STARTED]:
            lost = best[NOTES, hyp.FIX_MISSES] >= 3 and healthy_beacons(best, time_s) < 2
            return _offer(bank, True, bank[:1], places, RESTART_LOG_WEIGHT, time_s) if lost else bank
    shared[STARTED] = 1
    return _offer(bank, False, bank, places, 0.0, time_s)


@compiled
def consider(bank: Floats, fresh: Floats, recent: Floats, node: Floats, tally: Tally) -> Floats:
    """The bank, with whatever new hypotheses this node gives grounds for. `fresh` holds uncalibrated ones."""
    if node[observation.KIND] == observation.RANGE:
        return _at_range(bank, fresh, recent, node, tally)
    return bank if node[observation.KIND] == observation.BEAT else _at_place(bank, recent, node)
