"""How far to believe each measurement, given what the others predict for it."""

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.running import windows
from isurus_nav.models.outliers import ECHO_LEAN, ECHO_M, log_normal_density, outlier_density
from isurus_nav.models.sources import FIX, RANGE
from isurus_smoother.full.linearise import Chain

NEIGHBOURS = 41  # a source's outlier rate is that of so many of its measurements
LEAST_RATE, MOST_RATE = 0.005, 0.8
ECHO_SHARES = np.array([1.0, 0.5, 0.25])
ECHO_LOG_COST = 1.0  # of each halving
LEAST_TRUST = 1e-9


def outlier_rates(chain: Chain, trust: Floats) -> Floats:
    """For each row: the mean of its source's rate nearby and over the dive. It is 0 for a source that never errs."""
    rates = np.zeros(len(trust))
    for source in np.flatnonzero(chain.model.sources["outlier_rate"]):
        if len(doubt := 1 - trust[rows := chain.row_sources == source]):
            nearby = windows(doubt, NEIGHBOURS, "symmetric").mean(axis=-1)
            rates[rows] = np.clip((nearby + doubt.mean()) / 2, LEAST_RATE, MOST_RATE)
    return rates


def log_densities(
    chain: Chain, residuals: Floats, variances: Floats, rates: Floats, echo_share: float
) -> tuple[Floats, Floats]:
    """For each epoch, that of its rows together: as good measurements, and as an outlier.

    `echo_share` scales the usual detour of a range's echo.
    """
    sources, count = chain.model.sources, len(chain.epochs)
    near_m = sources["outlier_m"][chain.row_sources] * np.where(chain.row_kinds == RANGE, echo_share, 1.0)
    spread_m2 = np.where(chain.row_kinds == FIX, variances, 0.0)  # a surfacing may be foreseen only to a kilometre
    as_outlier = outlier_density(residuals, near_m, sources["outlier_lean"][chain.row_sources], spread_m2)
    rate = np.zeros(count)
    rate[chain.row_epochs] = rates
    right: Floats = np.log1p(-rate) + np.bincount(chain.row_epochs, log_normal_density(residuals, variances), count)
    with np.errstate(divide="ignore"):
        return right, np.log(rate) + np.bincount(chain.row_epochs, np.log(as_outlier), count)


def likeliest_echo_share(chain: Chain, residuals: Floats, variances: Floats, rates: Floats) -> float:
    """Echoes off a near seabed or hull are short. Unless that is learnt, they pass for noise, and pull the track."""
    ranged = chain.row_kinds == RANGE
    residuals, rates = residuals[ranged], rates[ranged]
    right = (1 - rates) * np.exp(log_normal_density(residuals, variances[ranged]))
    wrong = rates * outlier_density(residuals, ECHO_M * ECHO_SHARES[:, None], ECHO_LEAN)
    return float(ECHO_SHARES[np.argmax(np.log(right + wrong).sum(axis=1) + ECHO_LOG_COST * np.log2(ECHO_SHARES))])


def weighted_variance(own: Floats, left_out_var: Floats, trust: Floats) -> Floats:
    """The variance under which a row moves the track by its trust times what it would if believed."""
    return own + (own + left_out_var) * (1 / np.maximum(trust, LEAST_TRUST) - 1)
