"""Mission keys for guidance and the autopilot."""

from isurus_core.mission.section import Metres, Section


class Waypoint(Section):
    north: Metres
    east: Metres


class ControlKeys(Section):
    plan: tuple[Waypoint, ...] = ()
