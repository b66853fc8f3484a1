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

    #: A column's name, or its number from 1; or a path such as `twist.linear.x`, `beams[2].range` or, by a joint's
    #: name, `velocity[thruster]`.
    field: Names = ()
    value: Names = ()  #: A constant, in place of a field.
    unit: str | None = None  #: The unit of your value × `scale` + `offset`. Without it, that is our column's unit.
    scale: float = 1.0  #: Multiplies your value.
    offset: float = 0.0  #: Is added after that.
    equals: Names = ()  #: For `valid`: the field is one of these values. Every test that you give must hold.
    contains: str | None = Field(None, min_length=1)  #: For `valid`: the field contains this word.
    bits: int | None = Field(None, gt=0, lt=2**53)  #: For `valid`: the field has these bits set.
    at_least: float | None = None  #: For `valid`: the least value.
    at_most: float | None = None  #: For `valid`: the greatest value.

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

    use: bool = True  #: Whether the stream is read at all.
    topic: str | None = None  #: Without a leading slash, it matches under any namespace.
    file: str | None = None  #: A table or a NetCDF file, from the log's folder. Several streams may share one.
    #: For `time`, `valid` and each of the stream's columns: your name for it, or the keys below.
    fields: dict[str, FieldMap] = {}  # noqa: RUF012
    #: Takes only the messages or rows in which each field has one of its values, as in `{entity: [DVL]}`.
    where: dict[str, Names] = {}  # noqa: RUF012
    frame_id: str | None = None  #: The instrument's frame in tf, if the messages name none, a wrong one, or several.
    sheet: str | None = None  #: The sheet to read from a workbook.
    #: An attitude is `enu`, the default for quaternions, or `ned`, the default for angles. A velocity or thrust is
    #: `flu`, or `fsd`, the default for tables and a lab's own types. A pose is `enu`, the default, or `ned`.
    frame: Literal["enu", "ned", "flu", "fsd"] | None = None
    #: Which time counts. A message without a header takes its time of receipt.
    stamp: Literal["header", "receive"] = "header"
    decimal: Literal[".", ","] | None = None  #: A table's decimal mark, where it cannot be inferred.
    date_order: Literal["dmy", "mdy", "ymd"] | None = None  #: The order in a date, where it cannot be inferred.
    time_zone: str | None = None  #: Of times that are text and name none, as `UTC+1` or `Europe/Lisbon`.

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
    namespace: str | None = None  #: Only this vehicle's topics are looked at.
    base_frame: str | None = None  #: The body's frame in tf, if it is not `base_link`.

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
    #: Is added to the headings. East is positive, and `2.1 W` works too. `auto` takes it from the World Magnetic Model,
    #: for dates from 2010 to 2029, and 0 says that the headings are true. Without it, both are allowed for.
    declination_deg: Annotated[float, Field(ge=-180, le=180)] | Literal["auto"] | None = None
    #: What the depth cell reads in air, in Pa. Without it the readers and the navigation node look for it.
    surface_pressure: float | None = Field(None, ge=-5e4, le=2e5)
    #: In kg/m³. Without it the CTD or a cast gives it, or else 1025 is taken and fresh water is allowed for.
    water_density: float = Field(1025.0, ge=950, le=1300)
    #: `.msg` files or folders of them, from this file's folder, for types that a bag does not define.
    message_files: Names = ()
    record: Names = Field((), max_length=1000)  #: Further topics for the logger.
    inputs: Inputs = Inputs()  #: The maps of your own topics and tables.
    edits: Edits = Edits()  #: What only you know of one dive.

    @field_validator("declination_deg", mode="before")
    @classmethod
    def _east_or_west(cls, given: Any) -> Any:
        """As a chart prints it: 2.1 W."""
        if isinstance(given, str) and (side := given[-1:].upper()) in ("E", "W"):
            return ("-" if side == "W" else "+") + given[:-1].rstrip("° ").replace(",", ".")
        return given
