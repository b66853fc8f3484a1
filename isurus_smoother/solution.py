"""Everything that an estimator finds out about a dive."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from isurus_core.arrays import Bools, Floats, Strings
from isurus_core.chart import Chart
from isurus_core.evidence import Evidence
from isurus_core.findings import Finding
from isurus_core.geodesy import TangentPlane
from isurus_core.log import Stream
from isurus_core.mission.schema import Method
from isurus_core.track import Track


@dataclass(frozen=True, kw_only=True)
class Residuals(Stream):
    """A row for each of the log's ranges, in its order."""

    beacon: Strings
    range_m: Floats  # slant, as measured, with the mission's sound speed
    residual_m: Floats  # measured minus predicted; NaN if there is no prediction
    accepted: Bools
    reason: Strings


@dataclass(frozen=True, kw_only=True)
class FixResiduals(Stream):
    """A row for each of the log's finished fixes. A residual is measured minus predicted, or NaN."""

    source: Strings
    north_m: Floats
    east_m: Floats
    residual_north_m: Floats
    residual_east_m: Floats
    accepted: Bools
    reason: Strings


@dataclass(frozen=True, kw_only=True)
class BearingResiduals(Stream):
    """A row for each of the log's USBL samples, whose ranges are among the `Residuals`."""

    beacon: Strings
    bearing_rad: Floats
    residual_rad: Floats
    accepted: Bools
    reason: Strings
    elevation_residual_rad: Floats  # as a change of the elevation's cosine, which is what a flat head measures
    north_m: Floats  # where range and bearing put the vehicle before anything is calibrated
    east_m: Floats


@dataclass(frozen=True, kw_only=True)
class BeaconPath(Stream):
    """A moving beacon's antenna, as logged."""

    north_m: Floats
    east_m: Floats


@dataclass(frozen=True)
class DiveCurrent:
    """The mean current that a glider met between two surfacings."""

    start_s: float
    end_s: float
    deepest_m: float
    north_mps: float
    east_mps: float
    sigma_mps: float  # the major semi-axis


@dataclass(frozen=True)
class Parameter:
    value: float
    sigma: float
    unit: str
    prior_value: float
    prior_sigma: float
    determined: bool  # False if the dive left it near its prior


@dataclass(frozen=True)
class BeaconEstimate:
    north_m: float
    east_m: float
    depth_m: float
    cov_ne_m2: Floats
    determined: bool
    depth_sigma_m: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Current(Stream):
    north_mps: Floats
    east_mps: Floats
    sigma_mps: Floats  # the major semi-axis


@dataclass(frozen=True)
class DeviationCurve:
    """What to add to the compass's reading, on each heading."""

    heading_rad: Floats
    correction_rad: Floats
    sigma_rad: Floats


@dataclass(frozen=True)
class Calibration:
    parameters: Mapping[str, Parameter]  # always has sound_speed
    beacons: Mapping[str, BeaconEstimate]  # the fixed ones
    noise: Mapping[str, float] = field(default_factory=dict)  # the levels used; each name ends in its unit
    deviation: DeviationCurve | None = None


@dataclass(frozen=True)
class LeftOutCheck:
    """How well the track predicts ranges, or else fixes, that it was not given."""

    count: int
    median_abs_m: float
    within_95: float  # of those that are no outliers, the share inside the predicted 95 % interval
    outlier_share: float
    passed: bool
    of: str = "ranges"  # or "fixes"


@dataclass(frozen=True)
class BlockCheck:
    """How well the track predicts a whole block of measurements that it was not given."""

    left_out: str  # in words
    count: int
    rms_m: float  # of the misses, each the mean of several measurements in a row
    rms_sigmas: float  # the same over what was predicted of them: about 1 if the uncertainty is true
    passed: bool


@dataclass(frozen=True)
class Solution:
    method: Method
    start_s: float  # the log's own clock where time_s is 0
    plane: TangentPlane | None  # the mission's origin, else one taken from the GNSS
    smoothed: Track
    realtime: Track
    dead_reckoning_ne_m: Floats  # (n, 2): uncalibrated, from the smoothed track's first point
    residuals: Residuals
    calibration: Calibration
    current: Current | None  # None if it cannot be known: no propeller
    check: LeftOutCheck | None
    findings: tuple[Finding, ...]  # the estimator's own; the reader's are in the Log
    block_checks: tuple[BlockCheck, ...] = ()
    widened_by: float = 1.0  # the factor on the smoothed ellipses' axes that those checks called for
    fixes: FixResiduals | None = None
    bearings: BearingResiduals | None = None
    beacon_paths: Mapping[str, BeaconPath] = field(default_factory=dict)
    dive_currents: tuple[DiveCurrent, ...] = ()
    chart: Chart | None = None  # as it was matched: right way up, on the soundings' datum, and where the track has it
    evidence: Evidence | None = None  # on the terms that other dives may share
