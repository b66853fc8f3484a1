"""Guidance, the autopilot and its failsafes."""

from isurus_nav.control.autopilot import Autopilot
from isurus_nav.control.guard import PilotInput

__all__ = ["Autopilot", "PilotInput"]
