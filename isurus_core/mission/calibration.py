"""What a calibrated mission remembers of the dives that taught it, so that none of them is counted twice."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from isurus_core.mission.section import Section

Keys = dict[str, Any]
Value = float | list[float]
MOST_DIVES = 500
START = ("start",)
# These belong to one dive. The route's depth is part of the route.
ROUTE_KEYS = ("plan", "lawnmower")
ROUTE_DEPTH_KEYS = ("cruise_depth", "undulation")


class Change(Section):
    """Of keys that go together."""

    at: tuple[str, ...] = ()  #: The keys above them, with its id for a beacon.
    #: Their values before the dive.
    was: dict[str, Value] = {}  # noqa: RUF012
    #: Their values after it.
    became: dict[str, Value] = {}  # noqa: RUF012

    def undo(self, keys: Keys) -> None:
        """Unless the user has since given other values."""
        section = keys
        parents = []
        for name in self.at:
            parents.append(section)
            if isinstance(section, list):
                section = next((beacon for beacon in section if beacon["id"] == name), {})
            else:
                section = section.setdefault(name, {})
        names = self.was.keys() | self.became.keys()
        if all(section.get(name) == self.became.get(name) for name in names if "sigma" not in name):
            for name in names:
                section.pop(name, None)
            section |= self.was
        if self.at and not section and isinstance(parents[-1], dict):
            del parents[-1][self.at[-1]]


class CalibratedOn(Section):
    """A dive, known again by a few of its headings."""

    start: float  #: When the dive began, on its log's clock.
    times: tuple[float, ...]  #: Some times since then.
    headings_deg: tuple[float, ...]  #: The headings at those times, by which its log is known again.
    #: The keys that it changed. They are undone for that log, unless you have changed them since.
    changes: tuple[Change, ...] = ()


class CalibrationKeys(Section):
    #: The dives that taught a calibrated mission. Isurus writes this key, so that no log counts twice.
    calibrated_on: tuple[CalibratedOn, ...] = Field((), max_length=MOST_DIVES)


def changes(before: Keys, after: Keys, at: tuple[str, ...] = ()) -> Iterator[Keys]:
    """From one mission's keys to another's, which has the same beacons."""
    groups: dict[str, list[str]] = {}
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if old == new:
            continue
        if name == "beacons":
            for old_beacon, new_beacon in zip(before[name], after[name], strict=True):
                yield from changes(old_beacon, new_beacon, (name, new_beacon["id"]))
        elif isinstance(old, dict) or isinstance(new, dict):
            yield from changes(old or {}, new or {}, (*at, name))
        else:
            groups.setdefault("" if at else name.removesuffix("_sigma"), []).append(name)
    for names in groups.values():
        was = {name: before[name] for name in names if name in before}
        became = {name: after[name] for name in names if name in after}
        yield {"at": list(at), "was": was, "became": became}
