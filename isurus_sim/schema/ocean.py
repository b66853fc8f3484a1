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

    file: str = Field(min_length=1)  #: A NetCDF file, from the scenario's folder.
    variable: str = Field(min_length=1)  #: Its variable.


class SeabedGridKeys(Section):
    """One variable of a NetCDF file; or, with no variable, any raster that can serve as a chart."""

    #: Any raster that can serve as a chart, whose zero is taken for the surface; or a NetCDF file.
    file: str = Field(min_length=1)
    variable: str | None = Field(None, min_length=1)  #: The variable of a NetCDF file.


class ReliefKeys(Section):
    height: float = Field(1.5, ge=0, le=2000)  #: Its root mean square.
    length: float = Field(150.0, ge=1, le=1e6)  #: The wavelength below which its spectrum falls.
    hurst: float = Field(0.9, ge=0.1, le=2)  #: The lower, the rougher.
    seed: int | None = Field(None, ge=0)  #: Without it, each run draws another seabed.


class ChartKeys(Section):
    """The errors of the chart that the simulator makes of its seabed."""

    cell: float = Field(4.0, ge=0.1, le=1e4)  #: Each cell holds the mean of the seabed within it.
    noise: float = Field(0.1, ge=0, le=100)  #: Of each cell.
    #: How far its zero lies below the surface. Without it, 1 to 3 m is drawn.
    datum: float | None = Field(None, ge=-1000, le=1000)
    shift: Place = Place(north=0, east=0)  #: By how much it shows everything out of place.


class Ridge(Section):
    amplitude: float = Field(ge=0, le=5000)  #: Of the sine wave.
    wavelength: float = Field(ge=1, le=1e7)  #: From crest to crest.
    bearing_deg: float = 0.0  #: Across the crests.


class Patch(Place):
    radius: Size  #: One standard deviation of a Gaussian.


class Mound(Patch):
    height: float = Field(ge=-5000, le=5000)  #: At its top.


class SeabedKeys(Section):
    depth: float = Field(100.0, ge=0, le=12000)  #: At the origin.
    slope_deg: float = Field(0.0, ge=-60, le=60)  #: A steady slope.
    bearing_deg: float = 0.0  #: Towards which it deepens.
    ridges: tuple[Ridge, ...] = Field((), max_length=MAX_TERMS)  #: Sine waves.
    mounds: tuple[Mound, ...] = Field((), max_length=MAX_TERMS)  #: Gaussian bells.
    relief: ReliefKeys | None = None  #: A random field with von Kármán's spectrum. The default has slopes of about 5°.
    grid: SeabedGridKeys | None = None  #: In place of `depth`. Holes take the nearest depth.

    @model_validator(mode="after")
    def _one_depth(self) -> Self:
        if self.grid and "depth" in self.model_fields_set:
            raise ValueError("give the seabed a depth or a grid, not both")
        return self


class Tide(Section):
    north: Flow = 0.0  #: The amplitude northward.
    east: Flow = 0.0  #: The amplitude eastward.
    period: float = Field(44714.0, ge=10)  #: The default is that of the lunar tide M2.
    phase_deg: float = 0.0  #: Of the cosine.


class CurrentKeys(Section):
    north: Flow = 0.0  #: The steady velocity northward, at the surface.
    east: Flow = 0.0  #: The same eastward.
    decay_depth: Size | None = None  #: Over which the steady part falls by a factor of e.
    tides: tuple[Tide, ...] = Field((), max_length=MAX_TERMS)  #: Cosines in time.
    north_field: str | None = None  #: The name of a field that adds to it.
    east_field: str | None = None  #: The same eastward.


class Wind(Section):
    north: float = Field(0.0, ge=-60, le=60)  #: Its velocity northward.
    east: float = Field(0.0, ge=-60, le=60)  #: Its velocity eastward.


class Thermocline(Section):
    depth: Metres  #: Of its middle.
    thickness: Size  #: Of the step.
    change: Amount  #: From above to below.


class Front(Place):
    bearing_deg: float = 0.0  #: Across it.
    width: Size  #: Of the step.
    change: Amount  #: Along the bearing.
    decay_depth: Size | None = None  #: Over which it fades.


class Layer(Section):
    peak: Amount  #: The value at its middle.
    depth: Metres | None = None  #: Of its middle.
    height: Metres | None = None  #: Of its middle above the seabed, in place of a depth.
    thickness: Size  #: One standard deviation of a Gaussian.
    patch: Patch | None = None  #: Confines it to an area.

    @model_validator(mode="after")
    def _one_level(self) -> Self:
        if (self.depth is None) == (self.height is None):
            raise ValueError("a layer needs either a depth or a height above the seabed")
        return self


class FieldKeys(Section):
    """The sum of all that is given."""

    value: Amount = 0.0  #: A constant.
    gradient: Amount = 0.0  #: A change for each metre of depth.
    thermocline: Thermocline | None = None  #: A tanh step down the water column.
    front: Front | None = None  #: A tanh step along a bearing.
    layers: tuple[Layer, ...] = Field((), max_length=MAX_TERMS)  #: Gaussian layers.
    grid: GridKeys | None = None  #: It needs the extra `netcdf`.

    @model_validator(mode="before")
    @classmethod
    def _number_alone(cls, value: Any) -> Any:
        return {"value": value} if isinstance(value, int | float) else value


class OceanKeys(Section):
    seabed: SeabedKeys = SeabedKeys()  #: The sum of all that is given.
    current: CurrentKeys = CurrentKeys()  #: The water's velocity.
    wind: Wind | None = None  #: It moves a vehicle that is afloat.
    #: Quantities in the water, under names of your choice. Each is a number, or the sum of the keys below.
    #: `temperature` and `salinity` set the sound speed. A field of animals is their number in a cubic metre.
    fields: dict[FieldName, FieldKeys] = Field({}, max_length=MAX_TERMS)

    @property
    def has_water(self) -> bool:
        """Whether the sound speed can be had from the fields."""
        return "temperature" in self.fields and "salinity" in self.fields
