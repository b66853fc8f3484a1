"""Why a failsafe acts, and what the vehicle then does."""

from typing import NamedTuple

from isurus_core.compat import StrEnum


class Response(StrEnum):
    """From the mildest to the gravest."""

    HOME = "home"
    CLIMB = "climb"  # to the surface under power, and then stop
    STOP = "stop"

    def outranks(self, other: "Response") -> bool:
        order = list(Response)
        return order.index(self) > order.index(other)


class Breach(NamedTuple):
    name: str  # as the table in docs/operating.md has it
    reason: str
    response: Response = Response.STOP
