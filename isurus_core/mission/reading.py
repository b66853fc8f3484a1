"""Mission keys that say how a recording is to be read."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, create_model, field_validator, model_validator
from typing_extensions import Self

from isurus_core.mission.edits import Edits
from isurus_core.mission.section import Section
from isurus_core.streams import KINDS


def _names(given: Any) -> Any:
    items = given if isinstance(given, list | tuple) else [given]
    return [str(item).lower() if isinstance(item, bool) else item for item in items]


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]


class FieldMap(Section):
    """Ours is (theirs * scale + offset) in `unit`, or the constant `value`. Lists give several ranges to a row."""

    field: Names = ()
    value: Names = ()
    unit: str | None = None
    scale: float = 1.0
    offset: float = 0.0
    # For `valid`: it is so where every test that is given holds.
    equals: Names = ()
    contains: str | None = Field(None, min_length=1)
    bits: int | None = Field(None, gt=0, lt=2**53)
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"field": given} if isinstance(given, str | list | int) else given

    @field_validator("bits", mode="before")
    @classmethod
    def _in_any_base(cls, given: Any) -> Any:
        return int(given, 0) if isinstance(given, str) and given[:2].lower() in ("0x", "0b") else given

    @property
    def tests(self) -> bool:
        return bool(self.equals or self.contains or self.bits) or (self.at_least, self.at_most) != (None, None)


class Input(Section):
    """Where one stream is found, and what its fields mean."""

    use: bool = True
    topic: str | None = None
    file: str | None = None
    fields: dict[str, FieldMap] = {}  # noqa: RUF012 (pydantic copies it)
    where: dict[str, Names] = {}  # noqa: RUF012 (only the messages or rows in which each field has one of its values)
    frame_id: str | None = None
    sheet: str | None = None
    frame: Literal["enu", "ned", "flu", "fsd"] | None = None
    stamp: Literal["header", "receive"] = "header"
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    time_zone: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _topic_alone(cls, given: Any) -> Any:
        return {"topic": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.topic and self.file:
            raise ValueError("give a topic or a file, not both")
        return self

    def field_of(self, quantity: str, otherwise: str = "") -> str:
        """The user's name for it."""
        rule = self.fields.get(quantity)
        return rule.field[0] if rule and rule.field else otherwise or quantity


class _Inputs(Section):
    namespace: str | None = None
    base_frame: str | None = None

    if TYPE_CHECKING:

        def __getattr__(self, stream: str) -> Input: ...

    @model_validator(mode="after")
    def _frames_fit(self) -> Self:
        for name, kind in KINDS.items():
            if (frame := getattr(self, name).frame) and frame not in kind.frames:
                raise ValueError(f"{name} cannot be in {frame}: it takes {' or '.join(kind.frames) or 'no frame'}")
        return self


if TYPE_CHECKING:

    class Inputs(_Inputs):
        def __init__(self, **keys: Any) -> None: ...

else:
    Inputs = create_model("Inputs", __base__=_Inputs, **dict.fromkeys(KINDS, (Input, Input())))


class ReadingKeys(Section):
    # East is positive. The readers replace "auto" by its value before an estimator sees the mission.
    # Without it, the estimators allow for both true and magnetic headings.
    declination_deg: Annotated[float, Field(ge=-180, le=180)] | Literal["auto"] | None = None
    # What the depth cell reads in air, in Pa. Without it the readers look for it, and the live nodes take 101325.
    surface_pressure: float | None = Field(None, ge=-5e4, le=2e5)
    water_density: float = Field(1025.0, ge=950, le=1300)  # kg/m^3
    message_files: Names = ()
    record: Names = Field((), max_length=1000)  # further topics for the logger
    inputs: Inputs = Inputs()
    edits: Edits = Edits()

    @field_validator("declination_deg", mode="before")
    @classmethod
    def _east_or_west(cls, given: Any) -> Any:
        """As a chart prints it: 2.1 W."""
        if isinstance(given, str) and (side := given[-1:].upper()) in ("E", "W"):
            return ("-" if side == "W" else "+") + given[:-1].rstrip("° ").replace(",", ".")
        return given
