"""Mission keys for the science data. None of them moves the track."""

from typing import Annotated, Literal

from pydantic import Field

from isurus_core.mission.section import Section


class Science(Section):
    #: The seconds by which temperature trails conductivity. `auto` finds it from the data.
    ctd_lag: Annotated[float, Field(ge=-10, le=10)] | Literal["auto"] = "auto"
    #: Sea-Bird's α. Leave it 0 if the instrument corrects this itself.
    ctd_thermal_mass: float = Field(0.0, ge=0, le=0.5)
    ctd_thermal_time: float = Field(7.0, gt=0, le=1000)  #: Sea-Bird's τ.

    #: The size of the GeoTIFF's cells. Without it, that is 2 m, or more for a survey over 4 km wide.
    grid_cell: float | None = Field(None, ge=0.05, le=10_000)

    #: The depth cell's error. This key and the next three are errors that the data cannot show, and go into the
    #: samples' uncertainty.
    depth_sigma: float = Field(0.05, ge=0, le=100)
    tilt_sigma_deg: float = Field(0.5, ge=0, le=30)  #: The error of pitch and roll.
    #: The least error of the heading, as it swings a lever arm or a beam.
    heading_sigma_deg: float = Field(2.0, ge=0, le=90)
    altitude_sigma_share: float = Field(0.005, ge=0, le=1)  #: The altimeter's error, as a share of its range.


class ScienceKeys(Section):
    science: Science = Science()  #: How samples are corrected and placed. None of these keys moves the track.
