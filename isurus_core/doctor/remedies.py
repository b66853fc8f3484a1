"""Lines of the mission file that cure a finding. They add to what the file says, so a field keeps its name."""

import math
from collections.abc import Mapping
from dataclasses import replace

from isurus_core.findings import Finding
from isurus_core.ingest.source import Source
from isurus_core.mission import Mission
from isurus_core.mission.reading import FieldMap
from isurus_core.streams import KINDS
from isurus_core.streams.units import conversion

# How much too large a depth comes out, if its source is in one of these units.
_DEPTH_UNITS = {"ft": 3.281, "dm": 10.0, "cm": 100.0, "mm": 1000.0}


def with_unit(stream: str, quantities: tuple[str, ...], unit: str) -> str:
    return f"inputs.{stream}.fields: {{{', '.join(f'{name}: {{unit: {unit}}}' for name in quantities)}}}"


def with_scale(mission: Mission, stream: str, quantity: str, factor: float, then_add: float = 0.0) -> str:
    """On top of the scale and the offset that the mission gives already."""
    rule: FieldMap = getattr(mission.inputs, stream).fields.get(quantity, FieldMap())
    ours_per_unit = conversion(rule.unit, KINDS[stream].units[quantity], quantity)[0] if rule.unit and then_add else 1.0
    keys = f"scale: {rule.scale * factor:.6g}"
    if rule.offset or then_add:
        keys += f", offset: {rule.offset * factor + then_add / ours_per_unit:.6g}"
    return f"inputs.{stream}.fields: {{{quantity}: {{{keys}}}}}"


def completed(finding: Finding, sources: Mapping[str, Source], mission: Mission) -> Finding:
    """With the remedy, where that depends on how its stream was read."""
    source = sources.get(finding.stream)
    if source and finding.code in ("heading_mirrored", "velocity_frame"):
        usual, marine = source.kind.frames
        return replace(finding, remedy=f"inputs.{finding.stream}.frame: {usual if source.marine else marine}")
    if source and finding.code == "wrong_depth" and finding.size and not source.law:
        size = finding.size
        unit = min(_DEPTH_UNITS, key=lambda name: abs(math.log(size / _DEPTH_UNITS[name])))
        if abs(math.log(size / _DEPTH_UNITS[unit])) < 0.45:
            return replace(finding, remedy=with_unit("depth", ("depth",), unit))
        return replace(finding, remedy=with_scale(mission, "depth", "depth", 1 / size))
    return finding
