"""Writes the one product of a site."""

import json
from dataclasses import dataclass
from pathlib import Path

from isurus_smoother.results.marks import verdict_summary
from isurus_smoother.site.site import Site

FILES = ("summary.json",)


@dataclass(frozen=True)
class MapOptions:
    crs: str | None = None
    cell_m: float | None = None
    contour_m: float | None = None


def write_site(folder: Path, site: Site, options: MapOptions) -> None:
    dives = [{"name": dive.name, "verdict": verdict_summary(dive.after.verdict)} for dive in site.dives]
    (folder / "summary.json").write_text(json.dumps({"format": 1, "dives": dives}, indent=2) + "\n", encoding="utf-8")
