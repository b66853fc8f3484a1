"""Thins a stream that has more samples than the estimator has memory for."""

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.findings import Finding
from isurus_core.formats.limits import MAX_USED_SAMPLES
from isurus_core.ingest.source import Source

_LEAST_HZ = 2.0
_MOST_HZ = 10.0  # a vehicle's motion holds nothing faster that moves its track


def first_in_period(time_s: Floats, rate_hz: float) -> Bools:
    period = np.floor((time_s - time_s[0] + 1e-6) * rate_hz)
    return np.r_[True, np.diff(period) > 0]


def thin(source: Source, findings: list[Finding]) -> None:
    """Of a steady source that is in order, and holds only values."""
    rows = len(source.time_s)
    if rows <= MAX_USED_SAMPLES:
        return
    rate_hz = float(np.clip(MAX_USED_SAMPLES // max(np.ptp(source.time_s), 1.0), _LEAST_HZ, _MOST_HZ))
    if count := source.drop(~first_in_period(source.time_s, rate_hz), "thinned"):
        message = (
            f"{source.label} has {rows:,} samples, which is over {MAX_USED_SAMPLES:,}, "
            f"so {rate_hz:g} of them are used for each second"
        )
        cure = "Nothing is needed. To use every sample, smooth the dive in parts, with edits.window."
        findings.append(source.finding("thinned", "info", message, cure, size=count))
