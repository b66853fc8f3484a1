"""Mission keys that say how a recording is to be read."""

from typing import Annotated, Literal

from pydantic import Field

from isurus_core.mission.section import Section


class ReadingKeys(Section):
    # East is positive. The readers replace "auto" by its value before an estimator sees the mission.
    declination_deg: Annotated[float, Field(ge=-180, le=180)] | Literal["auto"] = 0.0
