"""Mission keys for the science data. None of them moves the track."""

from typing import Annotated, Literal

from pydantic import Field

from isurus_core.mission.section import Section


class Science(Section):
    # s by which temperature trails conductivity; "auto" finds it from the data
    ctd_lag: Annotated[float, Field(ge=-10, le=10)] | Literal["auto"] = "auto"
    ctd_thermal_mass: float = Field(0.0, ge=0, le=0.5)  # Sea-Bird's alpha; 0 if the instrument corrects it itself
    ctd_thermal_time: float = Field(7.0, gt=0, le=1000)  # s, Sea-Bird's tau

    grid_cell: float | None = Field(None, ge=0.05, le=10_000)  # m, of the GeoTIFF; else 2, or more for a wide survey

    # Errors that the data cannot show, each one standard deviation.
    depth_sigma: float = Field(0.05, ge=0, le=100)  # m
    tilt_sigma_deg: float = Field(0.5, ge=0, le=30)
    heading_sigma_deg: float = Field(2.0, ge=0, le=90)
    altitude_sigma_share: float = Field(0.005, ge=0, le=1)  # of the range: the altimeter's sound speed


class ScienceKeys(Section):
    science: Science = Science()
