"""A vehicle comes up for a fix by itself once its live ellipse, which is far wider than its error, is too large."""

import math
from dataclasses import replace

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.frames import ellipse
from isurus_core.mission.platforms import glide_rad
from isurus_nav.control.autopilot import SURFACE_SHARE
from isurus_nav.live.allowances import HULL_SPEED_SHARE, UNAIDED_S, first_allowances
from isurus_nav.live.bank import LOOSE, RESERVE_LOG_WEIGHT
from isurus_nav.live.regimes import REGIMES
from isurus_nav.models.blocks import TOTAL
from isurus_nav.models.sources import SLIP
from isurus_sim.scenario import Scenario
from isurus_smoother.full.linearise import Chain
from isurus_tools.plan.bodies import AFLOAT_M, HOVER_CLIMB_MPS, STEP_S
from isurus_tools.plan.route import Route
from isurus_tools.plan.sizes import memory_s


def allowance_m2(chain: Chain, unheard: Bools) -> Floats:
    """At each epoch, what the live filter adds to its best hypothesis's covariance since it last had an aid."""
    layout, time_s = chain.layout, chain.epochs["time_s"]
    aided = np.zeros(len(time_s), int)
    epochs = chain.row_epochs[~unheard & (chain.row_kinds != SLIP)]
    aided[epochs] = epochs
    since = np.searchsorted(time_s, time_s[np.maximum.accumulate(aided)] + UNAIDED_S) - 1
    since = np.minimum(since, np.arange(len(time_s)))
    sums = chain.epochs["now"]["sums"]
    moved_m, dvl_s, wet_s = (
        sums["motion"][name] - sums["motion"][name][since] for name in ("nominal_m", "dvl_s", "wet_s")
    )

    usual = first_allowances(layout, [], 0)[1].sizes[0]
    along_m = moved_m * np.where(dvl_s > wet_s, usual["dvl_share"], HULL_SPEED_SHARE)
    errors_m = np.array([along_m, 1j * usual["course_rad"] * moved_m])
    errors_m = np.stack([errors_m.real, errors_m.imag], axis=-1)
    noise_m2 = np.cumsum(chain.noise(layout.level_guess)[:, layout.at.position])
    round_m2 = noise_m2 - noise_m2[since] + _loose_m2(sums["totals"] - sums["totals"][since])
    return np.asarray(np.einsum("eki,ekj->kij", errors_m, errors_m) + round_m2[:, None, None] * np.eye(2))


def _loose_m2(totals: Floats) -> Floats:
    """With no aid, nothing rules the loose regime out, so it keeps the weight at which the bank holds it in reserve."""
    walks, lasts_s = REGIMES[LOOSE].walks, memory_s("stray")
    time_s, propeller_s, dvl_s = totals[:, [TOTAL.time_s, TOTAL.propeller_s, TOTAL.dvl_s]].T
    faded = -np.expm1(-dvl_s / lasts_s)
    own_m2 = walks["position", "time_s"] * time_s
    own_m2 += walks["current", "propeller_s"] * propeller_s**3 / 3
    own_m2 += walks["stray", "dvl_s"] * lasts_s**2 * (dvl_s - lasts_s * (faded + faded**2 / 2))
    return np.asarray(math.exp(RESERVE_LOG_WEIGHT) * own_m2)


def calls_s(scenario: Scenario, route: Route, stated_m2: Floats, repeated: bool) -> list[float]:
    """When it is first called up in each dive. If `repeated`, also after each further such time while it is unsure."""
    fix_s = route.time_s[route.has_fix]
    unsure_s = route.time_s[ellipse(stated_m2)[0] > SURFACE_SHARE * scenario.failsafe.max_sigma]
    dives = np.searchsorted(fix_s, unsure_s)
    called_s: list[float] = []
    for dive in np.unique(dives[dives > 0]):  # it does not look for a GNSS that it has never heard
        its_s = unsure_s[dives == dive]
        rise_s = route.ned_m[np.searchsorted(route.time_s, its_s[0]), 2] / _climb_mps(scenario) + _afloat_s(scenario)
        if dive < len(fix_s) and fix_s[dive] < its_s[0] + rise_s:  # it is on its way up already
            continue
        every_s = its_s[0] - fix_s[dive - 1] + rise_s if repeated else math.inf
        called_s += its_s[np.diff((its_s - its_s[0]) // every_s, prepend=-1) > 0].tolist()
    return called_s


def surfaced(scenario: Scenario, route: Route, called_s: list[float]) -> Route:
    """It keeps to its course meanwhile, so only its depth and its fixes change."""
    ned_m, has_fix, climb_mps = route.ned_m.copy(), route.has_fix.copy(), _climb_mps(scenario)
    down_s = ned_m[:, 2].max() / climb_mps
    for call_s, depth_m in zip(called_s, route.at(np.array(called_s))[:, 2], strict=True):
        up_s = call_s + depth_m / climb_mps
        leaves_s = up_s + _afloat_s(scenario)
        rows = slice(*np.searchsorted(route.time_s, [call_s, leaves_s + down_s]))
        time_s = route.time_s[rows]
        away_s = np.maximum(np.maximum(up_s - time_s, time_s - leaves_s), 0.0)
        ned_m[rows, 2] = np.minimum(ned_m[rows, 2], AFLOAT_M + climb_mps * away_s)
        has_fix[rows] |= (leaves_s - scenario.surfacing.stay - STEP_S <= time_s) & (time_s <= leaves_s)
    return replace(route, ned_m=ned_m, has_fix=has_fix)


def _climb_mps(scenario: Scenario) -> float:
    return HOVER_CLIMB_MPS if scenario.platform == "hovering" else scenario.cruise_speed * math.sin(glide_rad(scenario))


def _afloat_s(scenario: Scenario) -> float:
    gnss = scenario.simulation.sensors.gnss
    return scenario.surfacing.stay + (gnss.acquisition if gnss else 0.0)
