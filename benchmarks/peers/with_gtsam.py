"""A factor graph of GTSAM's own factors, with a node at each ping: odometry, robust ranges, beacon priors and GNSS.

With a gyro the nodes are poses. With a compass they are points, and a propeller adds a wandering current.
"""

from itertools import product

import gtsam
import numpy as np
from gtsam.symbol_shorthand import B, C, X

from benchmarks.peers.logs import Answer
from benchmarks.peers.reckoned import Reckoned
from isurus_core.arrays import Floats
from isurus_core.log import Log
from isurus_core.mission import Mission

SETTINGS = [
    {"position_noise": position, "range_sigma_m": sigma, "loss": loss}
    for position, sigma, loss in product((0.02, 0.06, 0.2), (0.4, 1.5), ("Huber", "Cauchy"))
]
CURRENT_NOISE = 0.002  # m/s/sqrt(s)
GYRO_NOISE = 0.003  # rad/sqrt(s)
GNSS_SIGMA_M = 3.0  # wider than a fix's own, since the graph takes their slow error for white


def _point(place_m: complex) -> Floats:
    return np.array([place_m.real, place_m.imag])


def _sigma(size: int, sigma: float) -> gtsam.noiseModel.Isotropic:
    return gtsam.noiseModel.Isotropic.Sigma(size, sigma)


def _add_points(
    graph: gtsam.NonlinearFactorGraph, values: gtsam.Values, dive: Reckoned, node_s: Floats, noise: float
) -> None:
    moves_m, eye = np.diff(np.interp(node_s, dive.time_s, dive.place_m)), np.eye(2)
    for k, (move_m, step_s) in enumerate(zip(moves_m, np.diff(node_s), strict=True)):
        model = _sigma(2, noise * step_s**0.5)
        if not dive.through_water:
            graph.add(gtsam.BetweenFactorPoint2(X(k), X(k + 1), _point(move_m), model))
            continue
        origin = gtsam.Values()
        for key in (X(k), X(k + 1), C(k)):
            origin.insert(key, np.zeros(2))
        linear = gtsam.JacobianFactor(X(k), -eye, X(k + 1), eye, C(k), -step_s * eye, _point(move_m), model)
        graph.add(gtsam.LinearContainerFactor(linear, origin))
        values.insert(C(k), np.zeros(2))
        if k:
            graph.add(gtsam.BetweenFactorPoint2(C(k - 1), C(k), np.zeros(2), _sigma(2, CURRENT_NOISE * step_s**0.5)))


def _add_poses(graph: gtsam.NonlinearFactorGraph, dive: Reckoned, node_s: Floats, noise: float) -> None:
    places_m, headings_rad = (np.interp(node_s, dive.time_s, column) for column in (dive.place_m, dive.heading_rad))
    poses = [gtsam.Pose2(*_point(place_m), heading) for place_m, heading in zip(places_m, headings_rad, strict=True)]
    for k, step_s in enumerate(np.diff(node_s)):
        model = gtsam.noiseModel.Diagonal.Sigmas(np.array([noise, noise, GYRO_NOISE]) * step_s**0.5)
        graph.add(gtsam.BetweenFactorPose2(X(k), X(k + 1), poses[k].between(poses[k + 1]), model))


def smooth(
    dive: Reckoned, log: Log, mission: Mission, guess: Answer, position_noise: float, range_sigma_m: float, loss: str
) -> Answer:
    """Starts from `guess`, so that a poor first guess is never the reason for a poor result."""
    node_s = np.unique(np.r_[dive.time_s[::50], dive.time_s[-1], dive.range_s, log.gnss.time_s].round(2))
    graph, values, gyro = gtsam.NonlinearFactorGraph(), gtsam.Values(), mission.heading_source == "gyro"
    start_m = np.array([mission.start.north, mission.start.east])
    places_m, headings_rad = np.interp(node_s, guess.time_s, guess.place_m), dive.heading_rad
    if gyro:
        for k, heading_rad in enumerate(np.interp(node_s, dive.time_s, headings_rad)):
            values.insert(X(k), gtsam.Pose2(*_point(places_m[k]), heading_rad))
        model = gtsam.noiseModel.Diagonal.Sigmas(np.array([mission.start.sigma, mission.start.sigma, np.pi]))
        graph.add(gtsam.PriorFactorPose2(X(0), gtsam.Pose2(*start_m, headings_rad[0]), model))
        _add_poses(graph, dive, node_s, position_noise)
    else:
        for k, place_m in enumerate(places_m):
            values.insert(X(k), _point(place_m))
        graph.add(gtsam.PriorFactorPoint2(X(0), start_m, _sigma(2, mission.start.sigma)))
        _add_points(graph, values, dive, node_s, position_noise)

    for index, (beacon, place_m) in enumerate(zip(mission.beacons, dive.beacons_m, strict=True)):
        values.insert(B(index), _point(place_m))
        graph.add(gtsam.PriorFactorPoint2(B(index), _point(place_m), _sigma(2, beacon.sigma)))
    robust = getattr(gtsam.noiseModel.mEstimator, loss).Create({"Huber": 1.345, "Cauchy": 2.385}[loss])
    model = gtsam.noiseModel.Robust.Create(robust, _sigma(1, range_sigma_m))
    ranged = gtsam.RangeFactor2D if gyro else gtsam.RangeFactor2
    nodes = np.searchsorted(node_s, dive.range_s.round(2))
    for k, beacon, range_m in zip(nodes.tolist(), dive.range_beacon.tolist(), dive.range_m, strict=True):
        graph.add(ranged(X(k), B(beacon), range_m, model))
    if len(log.gnss) and not gyro:
        fixes_m = np.column_stack(mission.plane.to_local(log.gnss.latitude_deg, log.gnss.longitude_deg))
        for k, fix_m in zip(np.searchsorted(node_s, log.gnss.time_s.round(2)).tolist(), fixes_m, strict=True):
            graph.add(gtsam.PriorFactorPoint2(X(k), fix_m, _sigma(2, GNSS_SIGMA_M)))

    found = gtsam.LevenbergMarquardtOptimizer(graph, values).optimize()
    track_m = [found.atPose2(X(k)).translation() if gyro else found.atPoint2(X(k)) for k in range(len(node_s))]
    # Between the nodes the track follows dead reckoning.
    offset_m = np.array(track_m) @ [1, 1j] - np.interp(node_s, dive.time_s, dive.place_m)
    beacons_m = {beacon.id: complex(*found.atPoint2(B(index))) for index, beacon in enumerate(mission.beacons)}
    return Answer(dive.time_s, dive.place_m + np.interp(dive.time_s, node_s, offset_m), beacons_m)
