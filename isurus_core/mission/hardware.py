"""Mission keys for real instruments."""

from isurus_core.mission.section import Section


class HardwareKeys(Section):
    pass
