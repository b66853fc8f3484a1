"""What passes between a vehicle and its autopilot, and the simulator's truth. Conventions are those of `samples`."""

from enum import IntEnum
from typing import NamedTuple


class Phase(IntEnum):
    """What the autopilot is doing. The numbers travel in messages, so they never change."""

    WAITING = 0  # for a first position
    SURVEY = 1
    SURFACING = 2  # for a GNSS fix
    RETURNING = 3  # because of the battery
    FLOATING = 4  # propeller stopped: the estimate is stale or too uncertain
    DONE = 5


class ActuatorSample(NamedTuple):
    """Commands, which hold until the next."""

    time_s: float
    rudder_rad: float  # positive raises the heading
    dive_rad: float  # positive is nose down
    rpm: float
    phase: Phase = Phase.SURVEY
    waypoint: int = 0  # the one being steered for, counted along the whole route


class BatterySample(NamedTuple):
    """The fields of `sensor_msgs/BatteryState`."""

    time_s: float
    voltage_v: float
    current_a: float  # negative while discharging
    charge_ah: float
    capacity_ah: float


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
