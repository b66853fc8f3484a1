"""The built-in scenarios, the faults that a scenario can set, and the defaults of each platform."""

import json
from itertools import takewhile

from isurus_core.mission.platforms import CONTROL_DEFAULTS
from isurus_sim.schema import faults as declared
from isurus_sim.vehicle import glider, rov
from manual import ROOT, UndescribedError, code, table
from manual.comments import descriptions


def scenarios() -> str:
    rows = []
    for path in sorted((ROOT / "isurus_sim" / "scenario" / "builtin").glob("*.yaml")):
        remarks = takewhile(lambda line: line.startswith("# "), path.read_text(encoding="utf-8").splitlines())
        rows.append((f"`{path.stem}`", " ".join(line.removeprefix("# ") for line in remarks)))
    return table(("Name", "What it is"), rows)


def _fault_row(name: str, kind: declared.Kind) -> tuple[str, ...]:
    if not (words := descriptions(declared).get(repr(name))):
        raise UndescribedError(f"the fault {name} needs a comment that begins with #:")
    if kind.platforms:
        words += f" Only a {' or a '.join(kind.platforms)} can have it."
    size = f"{'± ' * kind.signed}{kind.size[0]:g} to {kind.size[1]:g} {kind.unit}" if kind.size else ""
    drawn_s = {"duration": kind.duration_s, "period": kind.period_s}
    others = [
        code([key]) + (" ({:g} to {:g} s)".format(*drawn_s[key]) if drawn_s.get(key) else "")
        for key in kind.takes
        if key != "size"
    ]
    return f"`{name}`", words, size, ", ".join(others)


def faults(of: str) -> str:
    rows = (
        _fault_row(name, kind)
        for name, kind in declared.KINDS.items()
        if (name in declared.FOR_THE_AUTOPILOT) == (of == "vehicle")
    )
    return table(("`kind`", "What happens", "`size` drawn", "Other keys"), rows)


def platform_defaults() -> str:
    def shown(value: object) -> str:
        return code([json.dumps(value).replace('"', "")]) if value else ""

    keys = dict.fromkeys(key for defaults in CONTROL_DEFAULTS.values() for key in defaults)
    rows = ((f"`{key}`", *(shown(defaults.get(key)) for defaults in CONTROL_DEFAULTS.values())) for key in keys)
    return table(("Key", *(f"`{name}`" for name in CONTROL_DEFAULTS)), rows)


def coefficients() -> str:
    vehicles = {"glider": glider._COEFFICIENTS, "rov": rov._COEFFICIENTS}
    rows = (
        (f"`{name}`", ", ".join(f"`{key}` {value:g}" for key, value in values.items()))
        for name, values in vehicles.items()
    )
    return table(("Vehicle", "Coefficients"), rows)
