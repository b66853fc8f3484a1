"""What the measurements cannot rule out belongs in the ellipse, though it does not move the estimate.

No hypothesis of the bank could gain or lose weight by these errors, so they are added to its spread.
"""

import math
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.track import COVERING_SHARE
from isurus_nav.kernel import Record, Records, kernel, record_type
from isurus_nav.live.bank import IN_BURST, Bank
from isurus_nav.live.families import Family
from isurus_nav.live.readout import noise_m2, position
from isurus_nav.models import measurements
from isurus_nav.models.algebra import along, pair
from isurus_nav.models.blocks import DEG
from isurus_nav.models.layout import Layout
from isurus_nav.models.measurements.beacons import beacon_m
from isurus_nav.models.model import Model
from isurus_nav.models.sources import ACOUSTIC_FIX, FIX, NO_START, SLIP
from isurus_nav.models.sums import SUMS

UNAIDED_S = 30.0
HULL_SPEED_SHARE = 0.03
PATH_SPEED_SHARE = 0.06  # of the sound speed's sigma: by so much the mean along each path is a path's own
MOST_PATH_SHARE = 6e-4  # which is about 1 m/s
SURFACE_WATER_M = 50.0  # below it the water differs little from path to path
RANGES_REMEMBERED = 30
UNSEEN_WANDER = 6.0  # among three beacons a third of it shows, and the rest passes for motion along two axes
AGREEING_SIGMAS = 3.0
FEWEST_WITNESSED, MOST_WITNESSED = 5, 300  # fixes

_STATUS = record_type(aided_s=float, aided=SUMS, path_m2=float, wander_m2=float)
# Of a source of places: how far it puts the vehicle from where the other aids do.
_WITNESS = record_type(count=np.int64, apart_m=complex, last_m=complex, own_m=float)
_SIZES = record_type(course_rad=float, dvl_share=float, path_share=float, least_bias=float)


class Unruled(NamedTuple):
    status: Records  # one record
    witnesses: Records  # one for each source


class Usual(NamedTuple):
    sizes: Records  # one record
    levels: Floats
    covered_odds: Floats  # for each family


def first_allowances(layout: Layout, families: list[Family], sources: int) -> tuple[Unruled, Usual]:
    mission = layout.setup.mission
    quality = mission.quality
    path_share = min(PATH_SPEED_SHARE * mission.sound_speed_sigma / mission.sound_speed, MOST_PATH_SHARE)
    sizes = DEG * min(quality.compass.bias_deg, 3.0), quality.dvl.scale, path_share, max(quality.gnss.bias, 1.0)
    status = np.zeros(1, _STATUS)
    status["aided_s"] = math.inf
    usual = Usual(np.array([sizes], _SIZES), layout.level_guess, np.array([family.covered_odds for family in families]))
    return Unruled(status, np.zeros(sources, _WITNESS)), usual


@kernel
def _held_by_another(model: Model, bank: Bank, epoch: Record) -> bool:
    for source in range(len(model.sources)):
        lately = epoch.time_s - bank.records[bank.slots[0], source].hit_s < UNAIDED_S
        if lately and source != epoch.source and model.sources[source].starts != NO_START:
            return True
    return False


@kernel
def _hear_witness(model: Model, x: Floats, witness: Record, least_bias: float, epoch: Record) -> None:
    """A fix counts whether it was believed or not, unless it is far from the one before."""
    apart_m = measurements.place_of(model, x, epoch) - pair(x, model.offsets[0].position) - epoch.now.lever_m
    steady = abs(apart_m - witness.last_m) < AGREEING_SIGMAS * epoch.sigma
    witness.last_m = apart_m
    if steady:
        witness.count = min(witness.count + 1, MOST_WITNESSED)
        witness.apart_m += (apart_m - witness.apart_m) / witness.count
        witness.own_m += (least_bias * epoch.sigma - witness.own_m) / witness.count


@kernel
def note(model: Model, bank: Bank, unruled: Unruled, usual: Usual, epoch: Record) -> None:
    """After the bank has taken this epoch."""
    status, kind = unruled.status[0], model.sources[epoch.source].kind
    notes, x = bank.notes[bank.slots[0]], bank.mean[bank.slots[0]]
    if kind != SLIP and notes.verdict < IN_BURST:
        status.aided_s = epoch.time_s
        if epoch.beacon >= 0:
            at = model.offsets[0]
            thinning = max(x[at.beacon_depth + epoch.beacon] / SURFACE_WATER_M, 1.0)
            path_m = abs(pair(x, at.position) - beacon_m(model, x, epoch, 0)) / thinning
            status.path_m2 += (path_m**2 - status.path_m2) / RANGES_REMEMBERED
            status.wander_m2 += (x[at.beacon_slow + epoch.beacon] ** 2 - status.wander_m2) / RANGES_REMEMBERED
    if epoch.time_s - status.aided_s < UNAIDED_S:
        status.aided = epoch.now.sums
    if kind in (FIX, ACOUSTIC_FIX) and measurements.row_count(model, epoch) and _held_by_another(model, bank, epoch):
        _hear_witness(model, x, unruled.witnesses[epoch.source], usual.sizes[0].least_bias, epoch)


@kernel
def dissents(witness: Record) -> bool:
    return bool(witness.count >= FEWEST_WITNESSED and abs(witness.apart_m) > AGREEING_SIGMAS * witness.own_m)


@kernel
def _widen(out: Record, error_m: complex, share: float) -> None:
    out.size_m2 += share * along(error_m, error_m)
    out.shape_m2 += share * error_m * error_m


@kernel
def _add_unaided(model: Model, usual: Usual, begin: Record, end: Record, out: Record) -> None:
    """What was learnt under an aid, as at the surface, may not hold without it: the calibration, and the noise."""
    sizes, moved_m = usual.sizes[0], end.motion.nominal_m - begin.motion.nominal_m
    by_dvl = end.motion.dvl_s - begin.motion.dvl_s > end.motion.wet_s - begin.motion.wet_s
    _widen(out, 1j * sizes.course_rad * moved_m, 1.0)
    _widen(out, (sizes.dvl_share if by_dvl else HULL_SPEED_SHARE) * moved_m, 1.0)
    out.size_m2 += 2 * noise_m2(model, usual.levels, begin, end)


@kernel
def _add_covered(model: Model, bank: Bank, usual: Usual, sums: Record, out: Record) -> None:
    best = bank.slots[0]
    done = 1 << bank.notes[best].family
    for slot in bank.slots[1 : bank.size[0]]:
        family = bank.notes[slot].family
        if math.isfinite(usual.covered_odds[family]) and not done >> family & 1:
            done |= 1 << family
            share = COVERING_SHARE * min(math.exp(bank.notes[slot].log_weight) / usual.covered_odds[family], 1.0) ** 2
            best_m, best_m2, best_shape_m2 = position(model, bank, best, sums, sums)
            place_m, size_m2, shape_m2 = position(model, bank, slot, sums, sums)
            _widen(out, place_m - best_m, share)
            if size_m2 > best_m2:
                out.size_m2 += share * (size_m2 - best_m2)
                out.shape_m2 += share * (shape_m2 - best_shape_m2)


@kernel
def add_to(model: Model, bank: Bank, unruled: Unruled, usual: Usual, sums: Record, out: Record) -> None:
    """Widens a blend."""
    status = unruled.status[0]
    _add_unaided(model, usual, status.aided, sums, out)
    _add_covered(model, bank, usual, sums, out)
    out.size_m2 += 2 * usual.sizes[0].path_share ** 2 * status.path_m2
    out.size_m2 += UNSEEN_WANDER * status.wander_m2
    for source in range(len(unruled.witnesses)):
        witness = unruled.witnesses[source]
        if dissents(witness):
            _widen(out, witness.apart_m * (1 + witness.own_m / abs(witness.apart_m)), COVERING_SHARE)
            out.size_m2 += 2 * witness.own_m**2
