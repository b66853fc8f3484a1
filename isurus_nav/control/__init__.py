"""Guidance and the autopilot."""

from isurus_nav.control.autopilot import Autopilot, PilotInput

__all__ = ["Autopilot", "PilotInput"]
