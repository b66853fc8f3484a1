"""Scenario keys for the vehicle. One that is left out comes from the built-in vehicle named by `base`."""

from typing import Any, Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from isurus_core.mission.platforms import with_defaults
from isurus_core.mission.section import Section

_OF_ANY_VEHICLE = "mass", "buoyancy", "coefficients", "battery", "windage"
_GLIDER_BATTERY = {"capacity": 3000.0, "voltage": 14.4, "hotel_load": 2.0}


class BatteryKeys(Section):
    capacity: float = Field(700.0, gt=0, le=1e6)  #: In Wh.
    charge: float = Field(1.0, gt=0, le=1)  #: The share of the capacity at launch.
    voltage: float = Field(25.9, ge=1, le=1000)  #: In V. It is constant.
    hotel_load: float = Field(15.0, ge=0, le=1e5)  #: In W.


class VehicleKeys(Section):
    #: The vehicle to start from, which follows the mission's `platform`. The shape of `remus100` is fixed. `glider` and
    #: `rov` take only `mass`, `buoyancy`, `coefficients`, `battery` and `windage`.
    base: Literal["isurus", "remus100", "survey", "glider", "rov"] = "isurus"
    length: float | None = Field(None, ge=0.5, le=12)  #: Of the hull, which is 3 to 30 diameters long.
    diameter: float | None = Field(None, ge=0.05, le=2)  #: Of the hull.
    mass: float | None = Field(None, gt=0)  #: In kg.
    fin_position: float | None = Field(None, gt=0)  #: The fins' distance behind the nose.
    fin_area: float | None = Field(None, ge=0)  #: In m², of each of the four. A bare hull cannot steer.
    fin_aspect_ratio: float | None = Field(None, ge=0.3, le=12)  #: Twice the squared span over the area.
    fin_limit_deg: float | None = Field(None, gt=0, le=45)  #: The fins' largest angle.
    fin_lag: float = Field(0.1, ge=0, le=10)  #: The fins' time constant.
    propeller_lag: float = Field(0.5, ge=0, le=30)  #: The propeller's time constant.
    #: The true value. Without it, the mission's is taken if that gives one.
    speed_per_rpm: float | None = Field(None, gt=0, le=1)
    max_rpm: float | None = Field(None, gt=0, le=1e5)  #: The propeller's highest rpm.
    buoyancy: float | None = Field(None, ge=-1000, le=1000)  #: The newtons by which it exceeds the weight.
    coefficients: dict[str, float] = Field({})  #: Any of the model's coefficients, in SI units.
    battery: BatteryKeys = BatteryKeys()  #: The glider's has 3,000 Wh at 14.4 V, and a load of 2 W.
    windage: float = Field(0.03, ge=0, le=0.2)  #: The share of the wind's speed at which it drifts afloat.

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        keys = {"base": value} if isinstance(value, str) else value
        is_glider = isinstance(keys, dict) and keys.get("base") == "glider"
        return with_defaults(keys, {"battery": _GLIDER_BATTERY}) if is_glider else keys

    @model_validator(mode="after")
    def _suits_its_base(self) -> Self:
        if self.platform != "torpedo":
            for key in sorted(self.model_fields_set - {"base", *_OF_ANY_VEHICLE}):
                raise ValueError(f"{key} is a key of torpedoes; the {self.base} takes {', '.join(_OF_ANY_VEHICLE)}")
            if self.mass is not None and not 2 <= self.mass <= 1000:
                raise ValueError(f"the mass of the {self.base} must lie between 2 and 1000 kg")
        return self

    @property
    def platform(self) -> str:
        return {"glider": "glider", "rov": "hovering"}.get(self.base, "torpedo")
