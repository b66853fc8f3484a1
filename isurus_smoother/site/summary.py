"""What goes in a site's `summary.json`."""

from dataclasses import asdict
from typing import Any

import numpy as np

from isurus_smoother.results.marks import verdict_summary
from isurus_smoother.results.summary import beacon_summary, plain
from isurus_smoother.site import s44
from isurus_smoother.site.assessment import Assessment
from isurus_smoother.site.crossings import agreement
from isurus_smoother.site.product import Product
from isurus_smoother.site.raster import Raster


def summary(made: Product, judged: Assessment, grid: Raster | None, contour_m: float | None) -> dict[str, Any]:
    site, plane = made.site, made.site.plane
    return plain(  # type: ignore[no-any-return]
        {
            "format": 1,
            "verdict": {"state": judged.state, "headline": judged.headline, "reasons": judged.reasons},
            "origin": plane and {"latitude": plane.latitude_deg, "longitude": plane.longitude_deg},
            "dives": [_dive(made, index) for index in range(len(site.dives))],
            "left_out": [{"name": name, "why": why} for name, why in site.left_out.items()],
            "beacons": {name: beacon_summary(beacon, site) for name, beacon in site.beacons.items()},  # type: ignore[arg-type]
            "calibration": {
                vehicle: {name: asdict(parameter) for name, parameter in terms.items()}
                for vehicle, terms in site.calibration.items()
            },
            "map": _map(made, grid, contour_m),
            "crossings": _crossings(made),
            "s44": _orders(made),
            "to_do": judged.to_do,
            "findings": [asdict(finding) for finding in judged.findings],
            "provenance": dict(site.provenance),
        }
    )


def _dive(made: Product, index: int) -> dict[str, Any]:
    dive = made.site.dives[index]
    excess_m, sigma_m = made.levels.at(index, dive.after.track["time"])
    return {
        "name": dive.name,
        "verdict": verdict_summary(dive.after.verdict),
        "uncertainty_95": {"before": dive.before.median_radius_m, "after": dive.after.median_radius_m},
        "placed_by": dive.placed_by,
        "in_map": index not in made.unmapped,
        "why_not_in_map": made.unmapped.get(index),
        "levelled_by": 0.0 - excess_m.mean(),
        "level_uncertainty_95": 1.96 * sigma_m.mean(),
    }


def _map(made: Product, grid: Raster | None, contour_m: float | None) -> dict[str, Any] | None:
    if not made.seabed:
        return None
    depth_m, covered = made.seabed.chart.depth_m, made.coverage
    percentiles_m = np.nanpercentile(made.seabed.uncertainty_95_m, [50, 95, 100])
    return {
        "datum": made.datum,
        "tide_table": made.site.datum is not None,
        "crs": grid and grid.crs_name,
        "cell": grid and grid.cell_m,
        "contour_interval": contour_m,
        "soundings": len(made.seabed.points),
        "depth": {"least": np.nanmin(depth_m), "greatest": np.nanmax(depth_m)},
        "uncertainty_95": dict(zip(("median", "percentile_95", "worst"), percentiles_m, strict=True)),
        "widened_by": made.widened_by,
        "area": covered.area_m2,
        "mapped_share": covered.mapped,
        "gaps": [{"area": gap.area_m2, "blank_share": gap.blank, "line": gap.ends_ne_m} for gap in covered.gaps],
    }


def _crossings(made: Product) -> dict[str, Any]:
    table = made.crossings
    kinds = {"checks": made.checks, "used_in_fit": made.mapped_crossings & ~made.checks}
    return {
        name: {"before": agreement(table, rows, "difference_before"), "after": agreement(table, rows)}
        for name, rows in kinds.items()
    } | {"levelled": agreement(table, made.mapped_crossings, "difference_levelled") if made.levels.knots_s else None}


def _orders(made: Product) -> dict[str, Any] | None:
    if not made.orders:
        return None
    return {
        "edition": 6,
        "uncertainty_order": made.order and made.order.key,
        "shares": {
            met.order.key: {"horizontal": met.horizontal, "vertical": met.vertical, "both": met.both}
            for met in made.orders
        },
        "feature_search": False,
        "sounded_share": made.sounded_share,
        "widest_spacing": made.coverage.widest_m,
        "limits": s44.LIMITS,
    }
