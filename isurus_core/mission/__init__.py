"""The mission file, which simulator, live node and smoother all read."""

from isurus_core.mission.files import dump_mission, load_mission, parse_mission
from isurus_core.mission.schema import Beacon, Mission

__all__ = ["Beacon", "Mission", "dump_mission", "load_mission", "parse_mission"]
