"""Scenario keys for the vehicle. One that is left out comes from the built-in vehicle named by `base`."""

from typing import Any, Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from isurus_core.mission.platforms import with_defaults
from isurus_core.mission.section import Section

_OF_ANY_VEHICLE = "mass", "buoyancy", "coefficients", "battery", "windage"
_GLIDER_BATTERY = {"capacity": 3000.0, "voltage": 14.4, "hotel_load": 2.0}


class BatteryKeys(Section):
    capacity: float = Field(700.0, gt=0, le=1e6)  # Wh
    charge: float = Field(1.0, gt=0, le=1)  # the share of the capacity at launch
    voltage: float = Field(25.9, ge=1, le=1000)
    hotel_load: float = Field(15.0, ge=0, le=1e5)  # W


class VehicleKeys(Section):
    base: Literal["isurus", "remus100", "survey", "glider", "rov"] = "isurus"
    length: float | None = Field(None, ge=0.5, le=12)
    diameter: float | None = Field(None, ge=0.05, le=2)
    mass: float | None = Field(None, gt=0)  # kg
    fin_position: float | None = Field(None, gt=0)  # m behind the nose
    fin_area: float | None = Field(None, ge=0)  # m^2, each of the four
    fin_aspect_ratio: float | None = Field(None, ge=0.3, le=12)  # twice the squared span over the area
    fin_limit_deg: float | None = Field(None, gt=0, le=45)
    fin_lag: float = Field(0.1, ge=0, le=10)  # s
    propeller_lag: float = Field(0.5, ge=0, le=30)
    speed_per_rpm: float | None = Field(None, gt=0, le=1)
    max_rpm: float | None = Field(None, gt=0, le=1e5)
    buoyancy: float | None = Field(None, ge=-1000, le=1000)  # N more than the weight
    coefficients: dict[str, float] = Field({})
    battery: BatteryKeys = BatteryKeys()
    windage: float = Field(0.03, ge=0, le=0.2)  # the share of the wind's speed at which it drifts afloat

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
