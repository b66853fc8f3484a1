"""Mission keys for the science data."""

from isurus_core.mission.section import Section


class ScienceKeys(Section):
    pass
