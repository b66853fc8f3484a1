from dataclasses import replace

import numpy as np
import pytest
from seabeds import flown, lawn, scored, seabed

from isurus_smoother.site.levelling import level
from isurus_smoother.site.points import Points
from isurus_smoother.site.surface import surface


def points_of(*dives):
    return Points.of([dive.samples["soundings"].table for dive in dives])


@pytest.mark.parametrize(("kind", "most_m"), [("hills", 0.15), ("rock", 0.4), ("ridges", 0.1), ("flat", 0.02)])
def test_the_surface_is_near_the_seabed_and_its_sigma_is_true(kind, most_m):
    bed = seabed(kind, 3)
    chart = surface(points_of(flown(bed, lawn(25)), flown(bed, lawn(100, across=True), 1)))
    share, rms_m, held = scored(chart, bed)
    assert share > 0.99 and rms_m < most_m and held > 0.88
    assert np.nanmedian(chart.sigma_m) < 2 * rms_m and chart.place_sigma_m == pytest.approx(0.35, abs=0.05)


def test_the_flat_half_of_a_seabed_is_known_better_than_its_rough_half():
    chart = surface(points_of(flown(seabed("half_flat"), lawn(40))))
    rough_m, flat_m = (chart.sample(chart.sigma_m, [60, 100, 140], east_m).mean() for east_m in (25, 185))
    assert rough_m > 1.5 * flat_m


def test_nothing_is_made_up_beyond_the_lines_or_across_unflown_water():
    bed = seabed()
    chart = surface(points_of(flown(bed, lawn(20, 100)), flown(bed, lawn(20, 100) + np.array([0, 350]), 1)))
    assert np.isfinite(chart.at(50, [50, 400])).all()
    assert np.isnan(chart.at([50, 50, 50, 120, -20], [130, 225, 320, 50, 400])).all()


def test_false_echoes_that_were_not_marked_leave_no_trace():
    bed = seabed()
    points = points_of(flown(bed, lawn(25), false_share=0))
    false = np.random.default_rng(0).random(len(points)) < 0.01
    clean, spoilt = (scored(surface(each), bed)[1] for each in (points, points.lowered(-8.0 * false)))
    assert spoilt < clean + 0.03


def test_a_poorly_placed_dive_hardly_spoils_the_surface_of_good_ones():
    bed = seabed()
    good = flown(bed, lawn(25)), flown(bed, lawn(50, across=True), 1)
    poor = flown(bed, lawn(25, first_m=12), 2, sigma_m=8)
    assert scored(surface(points_of(*good, poor)), bed)[1] < 0.15


@pytest.mark.parametrize("count", [0, 1, 2, 30])
def test_a_few_soundings_give_their_own_depth(count):
    points = points_of(flown(seabed("flat"), [(0, 0), (0, 50)])).take(np.arange(count))
    chart = surface(level(points).points)
    assert np.allclose(chart.at(*points.ne_m.T), points.depth_m, atol=0.2) and np.isnan(chart.at(30, 0))


@pytest.mark.parametrize("across", [True, False])
def test_the_tide_is_found_from_crossings_or_from_lines_side_by_side(across):
    bed = seabed()
    tides = (lambda time_s: 0.8 - 1e-4 * time_s), (lambda time_s: -0.5 + 1.2e-4 * time_s)
    plans = lawn(25), lawn(25, first_m=12, across=across)
    points = points_of(*(flown(bed, plans[day], day, level_m=tides[day]) for day in (0, 1)))
    levels = level(points)
    elapsed_s = [each - each[0] for each in levels.knots_s]
    true_m = [tide(each) for tide, each in zip(tides, elapsed_s, strict=True)]
    error_m = np.concatenate(levels.excess_m) - np.concatenate(true_m) + np.mean([each.mean() for each in true_m])
    assert np.abs(error_m).max() < 0.12 and (np.abs(error_m) < 2.5 * np.concatenate(levels.sigma_m) + 0.03).all()
    assert scored(surface(levels.points, None, levels.roughness), bed)[1] < 0.12


def test_soundings_that_agree_under_a_tide_table_are_left_as_they_are():
    bed = seabed()
    points = points_of(flown(bed, lawn(25)), flown(bed, lawn(50, across=True), 1))
    assert np.array_equal(level(points, has_tide=True).points.depth_m, points.depth_m)
    stepped = replace(points, depth_m=points.depth_m + 0.5 * points.dive)
    first_m, second_m = map(np.mean, level(stepped, has_tide=True).excess_m)
    assert second_m - first_m == pytest.approx(0.5, abs=0.1)


def test_a_seabed_ten_times_as_wide_and_thirty_times_as_high_is_learnt_as_well():
    small = seabed()

    def bed(north_m, east_m):
        return 30 * small(north_m / 10, east_m / 10)

    share, rms_m, held = scored(surface(points_of(flown(bed, lawn(200, 800), false_share=0)), 8.0), bed, 800)
    assert share > 0.95 and rms_m < 3 and held > 0.85


def test_a_quarter_of_the_echoes_may_be_false():
    bed = seabed()
    assert scored(surface(level(points_of(flown(bed, lawn(20), false_share=0.25))).points), bed)[1] < 0.12
