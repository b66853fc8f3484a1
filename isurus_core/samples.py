"""Single measurements and estimates, as the live classes pass them to each other.

SI units, north-east-down, forward-starboard-down; `time_s` counts from the start of the run.
"""

from math import nan
from typing import NamedTuple

from isurus_core.streams.altitude import AltitudeSample as AltitudeSample
from isurus_core.streams.attitude import AttitudeSample as AttitudeSample
from isurus_core.streams.beacons import BeaconSample as BeaconSample
from isurus_core.streams.depth import DepthSample as DepthSample
from isurus_core.streams.fixes import FixSample as FixSample
from isurus_core.streams.gnss import GnssSample as GnssSample
from isurus_core.streams.positions import PositionSample as PositionSample
from isurus_core.streams.propeller import PropellerSample as PropellerSample
from isurus_core.streams.ranges import RangeKind as RangeKind
from isurus_core.streams.ranges import RangeSample as RangeSample
from isurus_core.streams.thrust import ThrustSample as ThrustSample
from isurus_core.streams.usbl import UsblSample as UsblSample
from isurus_core.streams.velocity import VelocitySample as VelocitySample

NavInput = (
    AttitudeSample
    | PropellerSample
    | VelocitySample
    | DepthSample
    | GnssSample
    | RangeSample
    | PositionSample
    | FixSample
    | BeaconSample
    | UsblSample
    | ThrustSample
    | AltitudeSample
)


class NavEstimate(NamedTuple):
    """The body's origin. Position and covariance are NaN until the filter has started."""

    time_s: float
    north_m: float
    east_m: float
    depth_m: float
    heading_rad: float  # true and calibrated, in [0, 2 pi)
    pitch_rad: float
    roll_rad: float
    var_north_m2: float
    cov_north_east_m2: float
    var_east_m2: float
    velocity_north_mps: float  # over the ground
    velocity_east_mps: float
    water_speed_mps: float  # forward, through the water
    current_north_mps: float
    current_east_mps: float
    odom_north_m: float  # the velocity summed from the first sample: it drifts, and never jumps
    odom_east_m: float
    # NaN where the filter does not know them.
    var_heading_rad2: float = nan
    var_velocity_m2ps2: float = nan  # of each horizontal axis
    turn_rate_radps: float = nan  # clockwise


class RangeVerdict(NamedTuple):
    time_s: float  # of the ping
    beacon: str
    range_m: float  # slant, as measured
    residual_m: float  # measured minus predicted; NaN if there was no prediction
    accepted: bool
    reason: str  # a short snake_case word
