"""Hydrodynamic coefficients in Prestero's form: his table for REMUS, and estimates from a shape.

SI units and radians. A doubled letter multiplies a speed by its own magnitude, except in X_qq and X_rr, which take
the square. `Y_vdot` is an added mass. The fin terms have our signs: a positive rudder (dr) raises the heading, and a
positive dive fin (ds) puts the nose down.
"""

import math

import numpy as np

from isurus_sim.vehicle.geometry import Geometry

WATER_DENSITY = 1030.0
GRAVITY = 9.81
_AXIAL_DRAG = 0.27  # on the frontal area, as REMUS showed in a towing tank
_CROSS_FLOW_DRAG = 1.1
_BODY_LIFT = 1.2  # on the squared diameter
_BODY_LIFT_CENTRE = 0.7  # of the length, behind the nose
_FIN_CROSS_FLOW_DRAG = 0.56

# Prestero, "Verification of a six-degree of freedom simulation model for the REMUS AUV", 2001, appendix B.
REMUS_100 = {
    **{"I_xx": 0.177, "I_yy": 3.45, "I_zz": 3.45, "z_g": 0.0196},
    **{"X_udot": -0.93, "Y_vdot": -35.5, "Z_wdot": -35.5, "K_pdot": -0.0704, "M_qdot": -4.88, "N_rdot": -4.88},
    **{"Y_rdot": 1.93, "Z_qdot": -1.93},
    **{"X_uu": -1.62, "X_wq": -35.5, "X_qq": -1.93, "X_vr": 35.5, "X_rr": -1.93, "X_uudd": 0.0},
    **{"Y_vv": -1310.0, "Y_rr": 0.632, "Y_uv": -28.6, "Y_ur": 5.22, "Y_wp": 35.5, "Y_pq": 1.93, "Y_uudr": -9.64},
    **{"Z_ww": -131.0, "Z_qq": -0.632, "Z_uw": -28.6, "Z_uq": -5.22, "Z_vp": -35.5, "Z_rp": 1.93, "Z_uuds": -9.64},
    **{"K_pp": -0.130, "K_up": 0.0, "K_nn": -0.543 / 1500**2},
    **{"M_ww": 3.18, "M_qq": -188.0, "M_uw": 24.0, "M_uq": -2.00, "M_vp": -1.93, "M_rp": 4.86, "M_uuds": -6.15},
    **{"N_vv": -3.18, "N_rr": -94.0, "N_uv": -24.0, "N_ur": -2.00, "N_wp": -1.93, "N_pq": -4.86, "N_uudr": 6.15},
}


def fin_lift_slope(aspect_ratio: float) -> float:
    """For each radian, after Hoerner."""
    return 1 / (1 / (2 * math.pi * 0.9) + 1 / (math.pi * aspect_ratio))


def axial_drag(geometry: Geometry) -> float:
    """Newtons at 1 m/s."""
    return WATER_DENSITY / 2 * _AXIAL_DRAG * math.pi * geometry.diameter_m**2 / 4


def estimate(geometry: Geometry, mass_kg: float) -> dict[str, float]:
    """Strip theory for the hull, and four low-aspect wings. The propeller's torque is left to the caller."""
    x, radius, width = geometry.strips()
    fin_x, fin_area, span = geometry.fin_x_m, geometry.fin_area_m2, geometry.fin_span_m
    fin_arm = geometry.fin_root_m + span / 2
    volume = math.pi * radius**2 * width
    # A pair of fins is one more strip: a plate that carries a cylinder of water along.
    at = np.append(x, fin_x)
    added = WATER_DENSITY * np.append(
        volume, math.pi / 2 * geometry.fin_chord_m * span * min(span, geometry.fin_chord_m)
    )
    cross = WATER_DENSITY * np.append(_CROSS_FLOW_DRAG * radius * width, _FIN_CROSS_FLOW_DRAG * fin_area)
    sway, coupling, yaw = added.sum(), added @ at, added @ at**2
    surge = _axial_added_share(geometry) * WATER_DENSITY * volume.sum()
    roll = 2 * added[-1] * fin_arm**2
    body = WATER_DENSITY / 2 * _BODY_LIFT * geometry.diameter_m**2
    body_x = geometry.nose_x_m - _BODY_LIFT_CENTRE * geometry.length_m
    fins = WATER_DENSITY * fin_lift_slope(geometry.fin_aspect_ratio) * fin_area
    inertia = mass_kg * np.average(x**2 + radius**2 / 4, weights=volume)
    yawing = {
        **{"I_zz": inertia, "Y_vdot": -sway, "Y_rdot": -coupling, "N_rdot": -yaw},
        **{"X_vr": sway, "X_rr": coupling, "Y_wp": sway, "Y_pq": -coupling, "N_wp": coupling, "N_pq": roll - yaw},
        **{"Y_vv": -cross.sum(), "Y_rr": -cross @ (at * abs(at)), "N_vv": -cross @ at, "N_rr": -cross @ abs(at) ** 3},
        **{"Y_uv": -body - fins, "Y_ur": -surge - fins * fin_x, "Y_uudr": -fins},
        "N_uv": surge - sway - body * body_x - fins * fin_x,  # Munk's moment comes first
        **{"N_ur": -coupling - fins * fin_x**2, "N_uudr": -fins * fin_x},
    }
    pitching = {name: sign * yawing[twin] for name, (sign, twin) in _TWINS.items()}
    skin = WATER_DENSITY * math.pi * 0.01 * np.sum(radius**3) * width  # friction, which alone damps a bare hull's roll
    rest = {
        **{"I_xx": mass_kg * np.average(radius**2 / 2, weights=volume), "z_g": 0.06 * geometry.diameter_m},
        **{"X_udot": -surge, "X_uu": -axial_drag(geometry), "X_uudd": -fins / 2},
        **{"K_pdot": -roll, "K_up": -2 * fins * fin_arm**2 - skin, "K_pp": -2 * cross[-1] * fin_arm**3 - skin},
    }
    return {name: float(value) for name, value in (yawing | pitching | rest).items()}


def _axial_added_share(geometry: Geometry) -> float:
    """Lamb's factor for a prolate spheroid."""
    eccentricity = math.sqrt(1 - (geometry.diameter_m / geometry.length_m) ** 2)
    alpha = 2 * (1 - eccentricity**2) / eccentricity**3 * (math.atanh(eccentricity) - eccentricity)
    return alpha / (2 - alpha)


# A quarter turn about the axis leaves the shape as it was, and turns each yawing term into a pitching one.
_TWINS = {
    **{"I_yy": (1, "I_zz"), "Z_wdot": (1, "Y_vdot"), "Z_qdot": (-1, "Y_rdot"), "M_qdot": (1, "N_rdot")},
    **{"X_wq": (-1, "X_vr"), "X_qq": (1, "X_rr"), "Z_vp": (-1, "Y_wp"), "Z_rp": (1, "Y_pq")},
    **{"Z_ww": (1, "Y_vv"), "Z_qq": (-1, "Y_rr"), "Z_uw": (1, "Y_uv"), "Z_uq": (-1, "Y_ur"), "Z_uuds": (1, "Y_uudr")},
    **{"M_ww": (-1, "N_vv"), "M_qq": (1, "N_rr"), "M_uw": (-1, "N_uv"), "M_uq": (1, "N_ur"), "M_uuds": (-1, "N_uudr")},
    **{"M_vp": (1, "N_wp"), "M_rp": (-1, "N_pq")},
}
