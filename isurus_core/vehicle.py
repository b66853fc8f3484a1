"""What passes between a vehicle and its autopilot, and the simulator's truth. Conventions are those of `samples`."""

import math
from enum import IntEnum
from typing import NamedTuple

from isurus_core.samples import AttitudeSample, GnssSample
from isurus_core.streams.battery import BatterySample as BatterySample
from isurus_core.streams.leak import LeakSample as LeakSample


class Phase(IntEnum):
    """What the autopilot is doing. The numbers travel in messages, so they never change."""

    WAITING = 0  # for a first position, or for the order to start
    SURVEY = 1
    SURFACING = 2  # for a GNSS fix
    RETURNING = 3  # because of the battery, or another failsafe
    FLOATING = 4  # propeller stopped: by the operator, a failsafe, or an estimate that cannot be steered on
    DONE = 5  # straight after FLOATING, it says that a failsafe ended the mission


class ActuatorSample(NamedTuple):
    """Commands, which hold until the next."""

    time_s: float
    rudder_rad: float  # positive raises the heading
    dive_rad: float  # positive is nose down
    rpm: float
    phase: Phase = Phase.SURVEY
    waypoint: int = 0  # the one being steered for, counted along the whole route

    @property
    def drives(self) -> bool:
        return self.rpm != 0


class HoverCommand(NamedTuple):
    """As `ActuatorSample`, for thrusters. Each effort runs from -1 to 1."""

    time_s: float
    forward: float
    starboard: float
    down: float
    turn: float  # positive raises the heading
    phase: Phase = Phase.SURVEY
    waypoint: int = 0

    @property
    def drives(self) -> bool:
        return any(self[1:5])


class GliderCommand(NamedTuple):
    """As `ActuatorSample`, for a buoyancy engine."""

    time_s: float
    rudder_rad: float
    ballast: float  # from 0, the most buoyant, to 1, the heaviest
    trim: float  # the sliding mass, from -1 to 1; positive is nose down
    phase: Phase = Phase.SURVEY
    waypoint: int = 0

    @property
    def drives(self) -> bool:
        return self.ballast != 0


Command = ActuatorSample | HoverCommand | GliderCommand


class HandledSample(NamedTuple):
    """Sent at each tick at which a simulated crew carries the vehicle, or drives it by hand."""

    time_s: float


class ImuSample(NamedTuple):
    """All that the simulated IMU publishes, in the body's axes."""

    time_s: float
    attitude: AttitudeSample
    rates_radps: tuple[float, float, float]
    force_mps2: tuple[float, float, float]  # specific force: at rest it points up
    rate_sigma_radps: float
    force_sigma_mps2: float


class DopFix(GnssSample):
    """A fix whose sigma is only a multiple of the receiver's dilution of precision."""

    altitude_m = math.nan  # above the ellipsoid


class TruthSample(NamedTuple):
    """The simulated body's origin. No estimator reads it."""

    time_s: float
    north_m: float
    east_m: float
    depth_m: float
    heading_rad: float  # true, in [0, 2 pi)
    pitch_rad: float
    roll_rad: float
    forward_mps: float  # over the ground, in the body's axes
    starboard_mps: float
    down_mps: float
    roll_rate_radps: float  # about the body's axes
    pitch_rate_radps: float
    yaw_rate_radps: float
    current_north_mps: float
    current_east_mps: float
    rpm: float  # as the propeller turns and the fins stand, behind their commands
    rudder_rad: float
    dive_rad: float
    power_w: float  # propulsion and hotel load
    energy_used_wh: float
