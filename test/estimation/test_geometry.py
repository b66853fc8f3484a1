"""Frames, geodesy and ellipses."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from isurus_core.frames import ELLIPSE_95, ellipse, interpolate_angle, ned_R_body
from isurus_core.geodesy import TangentPlane
from isurus_nav.models import inputs

planes = st.builds(TangentPlane, st.floats(-90, 90), st.floats(-180, 180))
metres = st.floats(-20_000, 20_000)


@given(planes, metres, metres)
def test_the_round_trip_is_within_a_millimetre_anywhere(plane, north_m, east_m):
    assert plane.to_local(*plane.to_geodetic(north_m, east_m)) == pytest.approx((north_m, east_m), abs=1e-3)


@pytest.mark.parametrize("origin", [(40.64, -8.79), (-77.8, 179.999), (0.0, 0.0), (89.0, 10.0)])
def test_north_and_east_follow_the_geodesic(origin):
    longitude_deg, latitude_deg, _ = Geod(ellps="WGS84").fwd(origin[1], origin[0], 60.0, 2000.0)
    assert TangentPlane(*origin).to_local(latitude_deg, longitude_deg) == pytest.approx((1000, 1732.051), abs=1e-3)


def test_the_far_side_of_the_earth_does_not_fold_back():
    assert np.isnan(TangentPlane(40.0, -8.0).to_local(-40.0, 172.0)).all()


@given(*[st.floats(-3, 3)] * 3)
def test_the_estimators_rotation_is_scipys(heading_rad, pitch_rad, roll_rad):
    row = np.zeros(inputs.INPUT_COLUMNS)
    row[[inputs.HEADING, inputs.PITCH, inputs.ROLL]] = heading_rad, pitch_rad, roll_rad
    level, down = inputs.to_world(row, 1.0, -2.0, 0.5)
    assert [level.real, level.imag, down] == pytest.approx(
        ned_R_body(heading_rad, pitch_rad, roll_rad).apply([1, -2, 0.5]), abs=1e-9
    )


def test_headings_are_interpolated_the_short_way():
    between_rad = interpolate_angle(np.array([0.25, 0.75]), np.array([0.0, 1.0]), np.radians([350.0, 10.0]))
    assert np.degrees(between_rad) == pytest.approx([355, 5])


def test_an_ellipse_at_bearing_030_holds_95_in_100():
    axes = np.array([[np.cos(np.pi / 6), -np.sin(np.pi / 6)], [np.sin(np.pi / 6), np.cos(np.pi / 6)]]) * [10, 1]
    assert ellipse(axes @ axes.T) == pytest.approx((10, 1, np.pi / 6))
    draws = np.random.default_rng(1).standard_normal((2, 100_000))
    assert np.mean(np.hypot(*draws) < ELLIPSE_95) == pytest.approx(0.95, abs=0.003)
