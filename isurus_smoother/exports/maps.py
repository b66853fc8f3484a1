"""The track and the beacons for GIS programs and globes."""

import json
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_smoother.exports.simplified import simplified
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.gaps import longest_step_s
from isurus_smoother.results.marks import titled, verdict_summary, verdict_tags
from isurus_smoother.results.summary import beacon_summary, plain
from isurus_smoother.results.verdict import Verdict

_GOLD = "ff00d7ff"  # alpha, blue, green, red
_RED = "ff0000ff"
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def write_geojson(folder: Path, dive: Dive, verdict: Verdict) -> None:
    """RFC 7946's third coordinate is a height above the ellipsoid, which is not known, so depth is a property."""
    table, features = dive.trajectory, []
    for rows in _stretches(dive):
        properties = {
            "kind": "track",
            "name": dive.name,
            "time": table["time"][rows].round(6).tolist(),
            "depth": plain(table["depth"][rows].round(3)),
            "uncertainty_95": plain(dive.radius_95_m[rows].round(3)),
        }
        line = np.c_[table["longitude"][rows], table["latitude"][rows]].round(9).tolist()
        features.append(feature(*(("LineString", line) if len(line) > 1 else ("Point", line[0])), properties))
    for name, beacon in _beacons(dive).items():
        properties = {"kind": "beacon", "name": name, "beacon_depth": beacon["depth"], "sigma": beacon["sigma"]}
        features.append(feature("Point", [beacon["longitude"], beacon["latitude"]], properties))
    for each in features:  # a GIS shows only the features' properties
        each["properties"] |= verdict_tags(verdict)
    about = {"verdict": verdict_summary(verdict), "provenance": dive.provenance}
    collection = {"type": "FeatureCollection", **about, "features": features}
    (folder / "trajectory.geojson").write_text(json.dumps(collection, separators=(",", ":")), encoding="utf-8")


def write_kml(folder: Path, dive: Dive, verdict: Verdict) -> None:
    """The line lies on the surface, where a globe shows it. The timed track has the depths too."""
    table = dive.trajectory
    root = ElementTree.Element(
        "kml", {"xmlns": "http://www.opengis.net/kml/2.2", "xmlns:gx": "http://www.google.com/kml/ext/2.2"}
    )
    document = _add(root, "Document")
    _add(document, "name", titled(dive.name, verdict))
    style = _add(_add(document, "Style", id="track"), "LineStyle")
    _add(style, "color", _RED if verdict.state == "not_usable" else _GOLD)
    _add(style, "width", "2")
    # A globe shows this value as HTML.
    record = json.dumps(dive.provenance).replace("<", "\\u003c")
    extended = _add(document, "ExtendedData")
    for name, value in {"provenance": record, **verdict_tags(verdict)}.items():
        _add(_add(extended, "Data", name=name), "value", value)

    for rows in _stretches(dive):
        longitude, latitude = table["longitude"][rows].tolist(), table["latitude"][rows].tolist()
        line = _add(_placemark(document, titled("Smoothed track", verdict)), "LineString" if len(rows) > 1 else "Point")
        _add(line, "coordinates", " ".join(f"{x:.9f},{y:.9f}" for x, y in zip(longitude, latitude, strict=True)))
        if dive.has_date:
            timed = _add(_placemark(document, titled("In time and depth", verdict), visible=False), "gx:Track")
            _add(timed, "altitudeMode", "absolute")
            for when in np.datetime_as_string(utc(table["time"][rows]), timezone="UTC").tolist():
                ElementTree.SubElement(timed, "when").text = when
            for x, y, depth_m in zip(longitude, latitude, table["depth"][rows].tolist(), strict=True):
                ElementTree.SubElement(timed, "gx:coord").text = f"{x:.9f} {y:.9f} {-depth_m:.3f}"
    for name, beacon in _beacons(dive).items():
        point = _add(_placemark(document, name), "Point")
        _add(point, "coordinates", f"{beacon['longitude']:.9f},{beacon['latitude']:.9f}")
    ElementTree.ElementTree(root).write(folder / "trajectory.kml", encoding="utf-8", xml_declaration=True)


def utc(unix_s: Floats) -> np.ndarray[Any, np.dtype[np.datetime64]]:
    return np.round(unix_s * 1e6).astype(np.int64).astype("datetime64[us]")


def _stretches(dive: Dive) -> list[Ints]:
    """Simplified rows, cut at each gap and at the antimeridian, across which a line would circle the Earth."""
    table = dive.trajectory
    rows = np.flatnonzero(np.isfinite(table["longitude"]))
    cuts = (np.diff(table["time"][rows]) > longest_step_s(table["time"])) | (
        abs(np.diff(table["longitude"][rows])) > 180
    )
    track = dive.solution.smoothed
    return [part[simplified(track.take(part))] for part in np.split(rows, np.flatnonzero(cuts) + 1)]


def _beacons(dive: Dive) -> dict[str, dict[str, Any]]:
    beacons = dive.solution.calibration.beacons
    return {name: plain(beacon_summary(beacon, dive.solution)) for name, beacon in beacons.items()}


def feature(kind: str, coordinates: list[Any], properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}


def _placemark(document: ElementTree.Element, name: str, visible: bool = True) -> ElementTree.Element:
    placemark = _add(document, "Placemark")
    _add(placemark, "name", name)
    _add(placemark, "visibility", str(int(visible)))
    _add(placemark, "styleUrl", "#track")
    return placemark


def _add(parent: ElementTree.Element, tag: str, text: str = "", **attributes: str) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, attributes)
    element.text = _NOT_IN_XML.sub("\ufffd", text)
    return element
