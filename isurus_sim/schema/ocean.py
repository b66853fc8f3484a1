"""Scenario keys for the seabed, the current and the water's named fields."""

from typing import Annotated, Any

from pydantic import Field, model_validator
from typing_extensions import Self

from isurus_core.mission.control import Place
from isurus_core.mission.section import Metres, Section

Size = Annotated[float, Field(ge=0.01, le=1e7)]
Flow = Annotated[float, Field(ge=-10, le=10)]
Amount = Annotated[float, Field(ge=-1e12, le=1e12)]
FieldName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]  # it becomes part of topic names
MAX_TERMS = 100


class GridKeys(Section):
    """One variable of a NetCDF file."""

    file: str = Field(min_length=1)
    variable: str = Field(min_length=1)


class SeabedGridKeys(Section):
    """One variable of a NetCDF file; or, with no variable, any raster that can serve as a chart."""

    file: str = Field(min_length=1)
    variable: str | None = Field(None, min_length=1)


class ReliefKeys(Section):
    height: float = Field(1.5, ge=0, le=2000)  # the root mean square
    length: float = Field(150.0, ge=1, le=1e6)  # the wavelength below which the spectrum falls
    hurst: float = Field(0.9, ge=0.1, le=2)  # the lower, the rougher
    seed: int | None = Field(None, ge=0)  # else the run's


class ChartKeys(Section):
    """The errors of the chart that the simulator makes of its seabed."""

    cell: float = Field(4.0, ge=0.1, le=1e4)
    noise: float = Field(0.1, ge=0, le=100)  # of each cell
    datum: float | None = Field(None, ge=-1000, le=1000)  # how far its zero lies below the surface; else 1 to 3 m
    shift: Place = Place(north=0, east=0)  # by which it shows everything out of place


class Ridge(Section):
    amplitude: float = Field(ge=0, le=5000)
    wavelength: float = Field(ge=1, le=1e7)
    bearing_deg: float = 0.0  # across the crests


class Patch(Place):
    radius: Size  # one standard deviation of a Gaussian


class Mound(Patch):
    height: float = Field(ge=-5000, le=5000)


class SeabedKeys(Section):
    depth: float = Field(100.0, ge=0, le=12000)  # at the origin
    slope_deg: float = Field(0.0, ge=-60, le=60)
    bearing_deg: float = 0.0  # towards which it deepens
    ridges: tuple[Ridge, ...] = Field((), max_length=MAX_TERMS)
    mounds: tuple[Mound, ...] = Field((), max_length=MAX_TERMS)
    relief: ReliefKeys | None = None
    grid: SeabedGridKeys | None = None  # in place of `depth`

    @model_validator(mode="after")
    def _one_depth(self) -> Self:
        if self.grid and "depth" in self.model_fields_set:
            raise ValueError("give the seabed a depth or a grid, not both")
        return self


class Tide(Section):
    north: Flow = 0.0  # the amplitudes of a cosine
    east: Flow = 0.0
    period: float = Field(44714.0, ge=10)
    phase_deg: float = 0.0


class CurrentKeys(Section):
    north: Flow = 0.0  # at the surface, and towards
    east: Flow = 0.0
    decay_depth: Size | None = None  # over which the steady part falls by e
    tides: tuple[Tide, ...] = Field((), max_length=MAX_TERMS)
    north_field: str | None = None  # fields that add to it
    east_field: str | None = None


class Wind(Section):
    north: float = Field(0.0, ge=-60, le=60)  # towards
    east: float = Field(0.0, ge=-60, le=60)


class Thermocline(Section):
    depth: Metres
    thickness: Size
    change: Amount  # from above to below


class Front(Place):
    bearing_deg: float = 0.0  # across it
    width: Size
    change: Amount  # along the bearing
    decay_depth: Size | None = None


class Layer(Section):
    peak: Amount
    depth: Metres | None = None
    height: Metres | None = None  # above the seabed
    thickness: Size  # one standard deviation of a Gaussian
    patch: Patch | None = None

    @model_validator(mode="after")
    def _one_level(self) -> Self:
        if (self.depth is None) == (self.height is None):
            raise ValueError("a layer needs either a depth or a height above the seabed")
        return self


class FieldKeys(Section):
    """The sum of all that is given."""

    value: Amount = 0.0
    gradient: Amount = 0.0  # for each metre of depth
    thermocline: Thermocline | None = None
    front: Front | None = None
    layers: tuple[Layer, ...] = Field((), max_length=MAX_TERMS)
    grid: GridKeys | None = None

    @model_validator(mode="before")
    @classmethod
    def _number_alone(cls, value: Any) -> Any:
        return {"value": value} if isinstance(value, int | float) else value


class OceanKeys(Section):
    seabed: SeabedKeys = SeabedKeys()
    current: CurrentKeys = CurrentKeys()
    wind: Wind | None = None
    fields: dict[FieldName, FieldKeys] = Field({}, max_length=MAX_TERMS)

    @property
    def has_water(self) -> bool:
        """Whether the sound speed can be had from the fields."""
        return "temperature" in self.fields and "salinity" in self.fields
