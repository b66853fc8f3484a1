"""The declared state, the models and the linear solver, against finite differences, closed forms and dense algebra."""

from dataclasses import replace

import numpy as np
import pytest
from afloat import escorted, glider, hovering, with_fixes, with_usbl
from kinematic import dive

from isurus_core.log import Positions
from isurus_core.mission import Mission
from isurus_nav.models import blocks, sources
from isurus_nav.models.acoustics import travel_time
from isurus_nav.models.algebra import carry_vector
from isurus_nav.models.declaration import Block, Report, Setup
from isurus_nav.models.layout import LINK, Layout
from isurus_nav.models.measurements.kind import BY_SURFACE, DIRECT
from isurus_nav.models.prior import Prior, centre_m
from isurus_smoother.full import linear
from isurus_smoother.full.linearise import Chain
from isurus_smoother.full.prepared import prepare

ARM = {"forward": 0.6, "starboard": -0.2, "down": 0.15}
DORMANT = frozenset(block.name for block in blocks.BLOCKS if block.dormant)


def chained(dvl, bent=False):
    """A few epochs in a turn at the surface, with every block, and a state at each."""
    flown = dive(duration_s=130.0, dvl=dvl, surfaced=lambda time_s: time_s > 103, sound_speed_sigma=15)
    flown = flown.with_mission(mounts=dict.fromkeys(("lbl", "gnss", "dvl", "depth"), ARM))
    flown = flown.with_beacon(2, north=1500.0)  # so wide that the water may differ across it
    flown = flown.with_log(positions=Positions(*np.array([[104.0], [5.0], [7.0], [1.0]])))
    prepared = prepare(flown.log, flown.mission)[3]
    layout = Layout(replace(prepared.setup, suspects=DORMANT))
    chain = Chain(layout, prepared.epochs[(prepared.time_s > 103.5) & (prepared.time_s < 108)], prepared.paths_m)
    x = Prior.of(layout).mean + np.random.default_rng(2).normal(0, 0.05, layout.size)
    x[layout["layers"]], x[layout["bending"]] = (0.004, 1) if bent else (0, -1)
    x[layout["level_gradient"]] = 3e-6, -2e-6
    return chain, x


def differences(function, x):
    return np.array([(function(x + nudge) - function(x - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(x))]).T


def dense(links, factors, size):
    transition = np.eye(size)
    for column in transition:
        carry_vector(column, links, factors)
    return transition.T


def linearised(chain, x, path=DIRECT):
    return chain.linearise(np.tile(x, (len(chain.epochs), 1)), np.full(len(chain.epochs), path))


@pytest.mark.parametrize("dvl", [False, True])
def test_the_motion_jacobian(dvl):
    chain, x = chained(dvl)
    numeric = differences(lambda before: linearised(chain, before).defects[-1] + before, x)
    found = dense(chain.layout.transition.links, linearised(chain, x).factors[-1], len(x))
    np.testing.assert_allclose(found, numeric, atol=1e-6)


@pytest.mark.parametrize(("path", "bent"), [(DIRECT, False), (DIRECT, True), (BY_SURFACE, False)])
@pytest.mark.parametrize("dvl", [False, True])
def test_each_measurements_jacobian(dvl, path, bent):
    chain, x = chained(dvl, bent)
    kinds, layout = chain.model.sources["kind"][chain.row_sources], chain.layout
    assert set(kinds) == {sources.RANGE, sources.FIX, sources.KNOWN, *[sources.SLIP] * dvl}
    numeric, found = (
        -differences(lambda at: linearised(chain, at, path).residuals, x),
        linearised(chain, x, path).jacobians,
    )
    # The slip's slopes in the two angles are taken where the slip is zero, on purpose.
    angles = np.ix_(kinds == sources.SLIP, [*layout["heading_offset"], *layout["dvl_turn"]])
    numeric[angles] = found[angles]
    np.testing.assert_allclose(found, numeric, atol=2e-4, rtol=1e-4)


def _afloat(kind):
    flown = dive(duration_s=130.0, beacons="", dived_m=lambda time_s: 25.0, sound_speed_sigma=15)
    if kind in ("hovering", "glider"):
        return hovering(duration_s=130.0, thrust=True) if kind == "hovering" else glider(dives=1)
    if kind == "one_way":
        return escorted(flown, one_way=True)
    return with_fixes(flown) if kind == "fixes" else with_usbl(flown, on_vehicle=kind == "own_head", elevation=True)


@pytest.mark.parametrize("kind", ["usbl", "own_head", "fixes", "one_way", "hovering", "glider"])
def test_the_jacobians_of_dives_without_seabed_beacons(kind):
    flown = _afloat(kind)
    prepared = prepare(flown.log, flown.with_mission(mounts=dict.fromkeys(("lbl", "usbl"), ARM)).mission)[3]
    layout, since_s = Layout(replace(prepared.setup, suspects=DORMANT)), 300 if kind == "glider" else 103
    epochs = prepared.epochs[(prepared.time_s > since_s) & (prepared.time_s < since_s + 12)]
    chain, x = Chain(layout, epochs, prepared.paths_m), np.random.default_rng(2).normal(0, 0.003, layout.size)
    place_m = np.interp(since_s, flown.truth.time_s, flown.truth.north_m + 1j * flown.truth.east_m) - centre_m(
        flown.mission
    )
    x += Prior.of(layout).mean
    x[layout["position"]], x[layout["layers"]], x[layout["bending"]] = (place_m.real, place_m.imag), 0, -1

    numeric = differences(lambda before: linearised(chain, before).defects[-1] + before, x)
    found = dense(layout.transition.links, linearised(chain, x).factors[-1], len(x))
    np.testing.assert_allclose(found, numeric, atol=0.03 if kind == "hovering" else 1e-5)
    # A bearing's slopes leave out that of the distance which weighs it, so they are tried where it fits.
    bearings = chain.row_kinds == sources.BEARING
    for _ in range(20):
        its = chain.row_epochs[bearings]
        epochs["values"][its, 0] -= linearised(chain, x).residuals[bearings] / epochs["values"][its, 1]
    numeric, found = -differences(lambda at: linearised(chain, at).residuals, x), linearised(chain, x).jacobians
    np.testing.assert_allclose(found, numeric, atol=0.02, rtol=0.002 if kind != "fixes" else 0.02)


def test_a_ray_in_a_steady_gradient_is_an_arc():
    depth_m = np.linspace(0, 1000, 401)
    speed_mps, level_m = 1520 - 0.04 * depth_m, np.array([0.0, 300.0, 2500.0])
    slowness2 = (1500 / speed_mps) ** 2
    found_m = [travel_time(depth_m, slowness2, each_m, 10.0, 900.0, 1.0, 0 * depth_m)[0] for each_m in level_m]
    arc_s = np.arccosh(1 + 0.04**2 * (level_m**2 + 890**2) / (2 * 1519.6 * 1484)) / 0.04
    assert found_m == pytest.approx(1500 * arc_s, abs=2e-3)


def test_a_dive_carries_only_the_blocks_that_it_needs():
    def carried(**keys):
        flown = dive(duration_s=60.0, **keys)
        return {block.name for block in Layout(prepare(flown.log, flown.mission)[3].setup).blocks}

    plain = carried()
    assert not plain & (DORMANT | {"dvl_gain", "gnss_slow", "gyro_drift", "carried_velocity"})
    assert carried(dvl=True) - plain == {"dvl_gain", "dvl_yaw", "dvl_lever", "slip_angle"}
    assert carried(heading_source="gyro") ^ plain == {"gyro_drift", "gyro_scale", "deviation"}
    assert plain - carried(beacons="") == {"layers", "beacon_place", "beacon_depth", "beacon_slow"}


@pytest.mark.parametrize(
    ("span_m", "depth_m", "speed_sigma", "sigma_per_m"),
    [(800, 12, 15, 0), (1000, 12, 15, 1e-6), (1000, 12, 0, 0), (2000, 1200, 15, 0), (5000, 500, 1, 1e-7)],
)
def test_the_water_may_differ_only_across_a_wide_array(span_m, depth_m, speed_sigma, sigma_per_m):
    beacons = [{"id": name, "north": 0, "east": k * span_m, "depth": depth_m} for k, name in enumerate("AB")]
    layout = Layout(Setup(Mission(beacons=beacons, sound_speed=1500, sound_speed_sigma=speed_sigma)))
    assert Prior.of(layout).sigma[layout["level_gradient"]] == pytest.approx([sigma_per_m] * 2 if sigma_per_m else [])


def test_a_new_block_needs_only_its_row(monkeypatch):
    new = Block("bias", 0.5, size=2, noise=("current",), report=Report(["a", "b"], "m"))
    monkeypatch.setattr("isurus_nav.models.layout.BLOCKS", (*blocks.BLOCKS, new))
    monkeypatch.setattr("isurus_nav.models.layout.OFFSETS", [(b.name, int) for b in (*blocks.BLOCKS, new)])
    layout = Layout(Setup(dive(duration_s=10.0).mission))
    assert Prior.of(layout).sigma[layout["bias"]].tolist() == [0.5, 0.5]
    assert set(layout["bias"]) <= set(layout.transition.drives["state"])


SIZE, KEPT = 14, np.array([0, 1, 5])


@pytest.fixture(scope="module")
def problem():
    rng, epochs = np.random.default_rng(3), 12
    pairs = [(0, 2), (1, 3), (0, 7), (1, 7), (2, 4), (3, 9), (4, 4), (12, 12)]
    links, root = np.array([(*pair, 0, 0.0) for pair in pairs], LINK), rng.normal(size=(SIZE, SIZE))
    noise = rng.uniform(0.01, 0.5, (epochs, SIZE)) * (rng.random(SIZE) < 0.4)  # most states never change
    return linear.Problem(
        *(
            links,
            rng.normal(0, 0.2, (epochs, len(links))),
            rng.normal(size=(epochs, SIZE)),
            root @ root.T / SIZE,
            noise,
        ),
        *(np.sort(rng.choice(epochs, 30)), rng.normal(size=(30, SIZE)), rng.normal(size=30), rng.uniform(0.1, 2, 30)),
    )


def conditioned(problem, used):
    """The joint Gaussian of all the states, given the measurements in `used`; and the log density of those."""
    epochs, size = problem.defects.shape
    from_noise = np.zeros((epochs, size, (epochs + 1) * size))
    mean, before, before_mean = np.zeros((epochs, size)), np.eye(size, (epochs + 1) * size), np.zeros(size)
    for k in range(epochs):
        transition = dense(problem.links, problem.factors[k], size)
        before = from_noise[k] = transition @ before + np.eye(size, (epochs + 1) * size, (k + 1) * size)
        before_mean = mean[k] = transition @ before_mean + problem.defects[k]
    noise = np.diag(np.r_[np.zeros(size), problem.noise.ravel()])
    noise[:size, :size] = problem.first_cov
    from_noise, mean = from_noise.reshape(epochs * size, -1), mean.ravel()
    cov = from_noise @ noise @ from_noise.T
    seeing = np.zeros((len(problem.residuals), epochs, size))
    seeing[np.arange(len(seeing)), problem.row_epochs] = problem.jacobians
    seeing = seeing.reshape(len(seeing), -1)
    taken = seeing[used]
    spread, miss = taken @ cov @ taken.T + np.diag(problem.variances[used]), problem.residuals[used] - taken @ mean
    gain = np.linalg.solve(spread, taken @ cov).T
    density = -(miss @ np.linalg.solve(spread, miss) + np.linalg.slogdet(spread)[1]) / 2
    return mean + gain @ miss, cov - gain @ taken @ cov, seeing, density


def test_the_linear_solver_equals_dense_conditioning(problem):
    (filtered, smoothed), (epochs, size) = linear.solve(problem, KEPT), problem.defects.shape
    mean, cov, *_ = conditioned(problem, np.full(30, True))
    cov = cov.reshape(epochs, size, epochs, size)[np.arange(epochs), :, np.arange(epochs)]
    np.testing.assert_allclose(smoothed.corrections.ravel(), mean, atol=1e-6)
    np.testing.assert_allclose(smoothed.kept_cov, cov[:, KEPT][:, :, KEPT], atol=1e-6)
    np.testing.assert_allclose(filtered.last_cov, cov[-1], atol=1e-6)
    causal = conditioned(problem, problem.row_epochs <= 5)[0].reshape(epochs, size)
    np.testing.assert_allclose(filtered.kept[5], causal[5, KEPT], atol=1e-6)


@pytest.mark.parametrize("row", [0, 13, 29])
def test_a_left_out_residual_is_that_of_a_solution_without_it(problem, row):
    smoothed = linear.solve(problem)[1]
    mean, cov, seeing, _ = conditioned(problem, np.arange(30) != row)
    assert smoothed.left_out[row] == pytest.approx(problem.residuals[row] - seeing[row] @ mean, rel=1e-5)
    assert smoothed.left_out_var[row] == pytest.approx(seeing[row] @ cov @ seeing[row], rel=1e-5)


def test_the_adjoint_gives_the_bayes_factor_of_a_disturbance(problem):
    smoothed, noise = linear.solve(problem)[1], problem.noise.copy()
    noise[4, 6] += 2.0
    densities = [conditioned(one, np.full(30, True))[3] for one in (problem, problem._replace(noise=noise))]
    adjoint, factor = smoothed.adjoint[4, 6], 1 + 2.0 * smoothed.information[4, 6]
    assert (2.0 * adjoint**2 / factor - np.log(factor)) / 2 == pytest.approx(densities[1] - densities[0], rel=1e-5)
