"""The user's word that the vehicle was at one spot at two times. It may be mistyped, so it is checked first."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.findings import Finding
from isurus_nav.models.sources import ACOUSTIC_FIX, RANGE, SOURCE_NUMBER, SPOT
from isurus_smoother.full import linear
from isurus_smoother.full.fit import Fit

CONTRADICTED_SIGMAS = 4.0


class Spotted(NamedTuple):
    findings: tuple[Finding, ...] = ()
    rival_m: Floats | None = None  # how the track would move if those that only dead reckoning contradicts were true


def _with(fit: Fit, pairs: Ints, sigma_m: Floats) -> Fit:
    """Each of a pair misses the spot by half of the variance. A sigma of 0 leaves it out."""
    epochs = fit.dive.epochs.copy()
    epochs["values"][pairs, :2] = fit.track_m[pairs].mean(axis=1, keepdims=True)
    epochs["sigma"][pairs] = sigma_m[:, None] / np.sqrt(2)
    return fit.measuring(replace(fit.dive, epochs=epochs))


def with_spots(fit: Fit, same_spots: Floats, epoch_rows: Ints) -> tuple[Fit, Spotted]:
    epochs = np.flatnonzero(fit.dive.source == SOURCE_NUMBER["spot"])
    if not len(epochs):
        return fit, Spotted()
    pairs = epochs[np.argsort(epoch_rows[epochs], kind="stable")].reshape(-1, 2)
    sigma_m, all_m = same_spots[epoch_rows[pairs[:, 0]], 2], None
    while sigma_m.any():
        trial = _with(fit, pairs, sigma_m)
        found, rows = linear.solve(trial.problem())[1], trial.chain.row_kinds == SPOT
        all_m = found.corrections[:, trial.layout["position"]] if all_m is None else all_m
        sigmas = np.abs(found.left_out[rows]) / np.sqrt(found.left_out_var + trial.own_variances)[rows]
        if sigmas.max() < CONTRADICTED_SIGMAS:
            trial.converge()
            break
        sigma_m = sigma_m * ~np.any(pairs == trial.chain.row_epochs[rows][sigmas.argmax()], axis=1)
    else:
        trial = fit

    witnessed, findings = np.isin([RANGE, ACOUSTIC_FIX], fit.chain.row_kinds).any(), []
    for pair in pairs[sigma_m == 0]:
        first_s, second_s = fit.dive.time_s[pair].tolist()
        apart_m = float(np.hypot(*np.diff(trial.track_m[pair], axis=0)[0]))
        message = (
            f"The vehicle is said to have been at one spot at {first_s:.0f} and at {second_s:.0f} s into the log, but "
            f"the track puts those {apart_m:.1f} m apart. That edit is not used"
            + ("." if witnessed else ", and the ellipses cover the track that it would give.")
        )
        cure = "Check its times under `edits.same_spots`."
        spans_s = (first_s, first_s), (second_s, second_s)
        findings.append(Finding("spot_contradicted", "warning", message, cure, spans_s=spans_s, size=apart_m))
    rival_m = None if witnessed or all_m is None or not findings else fit.track_m + all_m - trial.track_m
    return trial, Spotted(tuple(findings), rival_m)
