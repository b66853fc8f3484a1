"""Starts the bank, and offers it a new start when it seems lost. Both rest on measurements that agree."""

import cmath
import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.compiled import compiled
from isurus_nav.live import hypothesis as hyp
from isurus_nav.live.hypothesis import LOG_WEIGHT, NOTES, RECORDS, STATE, copy_hypothesis, place
from isurus_nav.live.record import healthy_beacons, in_burst
from isurus_nav.models import agreement, fixes, observation, reckoning, state
from isurus_nav.models.reckoning import Tally
from isurus_nav.models.state import copy_into, pair, set_pair

# The recent past: a row for each of the last ranges, oldest first; one for the last fix; and one of notes.
TIME, BEACON, RANGE, DEPTH, ODOM, PLACE = 0, 1, 2, 3, 4, 6
LAST_FIX, SHARED = -2, -1
STARTED, RANGES_SINCE_OFFER = 0, 1

WIDE_M = 30.0  # so wide that the measurement which follows decides
OFFER_EVERY = 4  # ranges
RESTART_LOG_WEIGHT = -9.0
RECALIBRATE_LOG_WEIGHT = -12.0
RING_PLACES = 24
RING_RANGES = 8


def first_recent(started: bool) -> Floats:
    recent = np.zeros((agreement.WINDOW_RANGES + 2, 8))
    recent[:SHARED, TIME] = -1e18
    recent[SHARED, STARTED] = started
    return recent


@compiled
def _window(recent: Floats, best: Floats, odom_m: complex, time_s: float) -> Floats:
    window, count = np.empty((agreement.WINDOW_RANGES, 6)), 0
    rotor = cmath.rect(1.0, best[STATE, state.HEADING_OFFSET])
    for past in recent[:LAST_FIX]:
        if time_s - past[TIME] < agreement.WINDOW_S:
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
def _ring(bank: Floats, window: Floats, time_s: float) -> Floats:
    """With one beacon the vehicle is somewhere on a circle, and only its turns will show where."""
    last, agreeing = window[-1], 0
    for row in window:
        if row[agreement.BEACON] != last[agreement.BEACON]:
            return bank[:0]
        reach_m = abs(pair(row, agreement.CENTRE_N) - pair(last, agreement.CENTRE_N)) + row[agreement.SLACK]
        agreeing += abs(row[agreement.RADIUS] - last[agreement.RADIUS]) < reach_m + 0.35 * row[agreement.AGE]
    if agreeing < max(RING_RANGES, 0.7 * len(window)):
        return bank[:0]
    places = np.zeros((RING_PLACES, 5))
    for k in range(RING_PLACES):
        spoke_m = cmath.rect(last[agreement.RADIUS], math.tau * k / RING_PLACES)
        set_pair(places[k], agreement.NORTH, pair(last, agreement.CENTRE_N) + spoke_m)
        places[k, agreement.SIGMA] = last[agreement.SLACK] + abs(spoke_m) * math.pi / RING_PLACES
    return _offer(bank, False, bank[:1], places, 0.0, time_s)


@compiled
def _at_range(bank: Floats, fresh: Floats, recent: Floats, node: Floats, tally: Tally) -> Floats:
    time_s, beacon, odom_m = node[observation.TIME], int(node[observation.BEACON]), tally[reckoning.NOMINAL]
    for k in range(agreement.WINDOW_RANGES - 1):
        copy_into(recent[k], recent[k + 1])
    newest, shared, best = recent[LAST_FIX - 1], recent[SHARED], bank[0]
    newest[TIME], newest[BEACON], newest[RANGE] = time_s, beacon, node[observation.VALUE]
    newest[DEPTH] = tally[reckoning.TRANSDUCER_DEPTH].real
    set_pair(newest, ODOM, odom_m)
    shared[RANGES_SINCE_OFFER] += 1

    misses = best[RECORDS, 4 * beacon + hyp.MISSES]
    lost = misses >= 2 and shared[RANGES_SINCE_OFFER] >= OFFER_EVERY and not in_burst(best, beacon, time_s)
    if shared[STARTED] and not lost:
        return bank
    window = _window(recent, best, odom_m, time_s)
    places = agreement.agreeing_places(window)
    if not shared[STARTED]:
        begun = _offer(bank, False, bank, places, 0.0, time_s) if len(places) else _ring(bank, window, time_s)
        shared[STARTED] = len(begun) > 0
        return begun if len(begun) else bank
    if not len(places):
        return bank
    shared[RANGES_SINCE_OFFER] = 0
    wider = _offer(bank, True, bank[:1], places, RESTART_LOG_WEIGHT, time_s)
    if misses >= 6 and healthy_beacons(best, time_s) < 2:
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
