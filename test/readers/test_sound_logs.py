"""A sound log is never repaired."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from recordings import codes

from isurus_core.readers import examine

STARTS_S = [0.0, 0.0, 0.0, 17.0, 3000.0, 86_000.0, 1e8 - 500, 1_780_000_000.0]
LENGTHS_S = [130.0, 1800.0, 3600.0, 4294.9, 43_200.0, 65_536.0, 86_400.0, 250_000.0, 604_700.0]
REMARKS = {"gap", "no_mission", "no_ranges", "unusable_fixes"}  # which change nothing


def sound_tables(random):
    """Any start, length, rates and gaps, with most of them at or near the periods of clocks that begin again."""
    start_s = random.choice(STARTS_S)
    length_s = random.choice(LENGTHS_S) * random.choice([1.0, 1.0, random.uniform(0.5, 1.0)])
    gaps_s = [
        (at_s, at_s + min(random.choice([3, 40, 700, 9000]), length_s / 8))
        for at_s in random.uniform(0.1, 0.8, random.integers(4)) * length_s
    ]

    def times_s(least_s):
        period_s = max(length_s / random.integers(300, 1500), least_s)
        time_s = np.arange(0.0, length_s, random.choice([period_s, np.ceil(period_s)]))
        for begin_s, end_s in gaps_s[: random.choice([9, 9, 1])]:
            time_s = time_s[(time_s < begin_s) | (time_s > end_s)]
        return (start_s + time_s).round(3)

    attitude_s = times_s(0.05)
    depth_s = times_s(0.05)
    ping_s = times_s(1.0)
    fix_s = start_s + np.r_[0:60, 100:130][: random.choice([30, 90])]
    names = np.resize(["A", "B"], len(ping_s))
    rows = np.argsort(names, kind="stable") if random.random() < 0.5 else slice(None)  # one beacon after the other
    return {
        "attitude": {"time": attitude_s, "heading_deg": 180 + 90 * np.sin(np.arange(len(attitude_s)) / 40)},
        "depth": {"time": depth_s, "depth": random.normal(0.5, 0.01, len(depth_s))},
        "ranges": {"time": ping_s[rows], "beacon": names[rows], "range": random.normal(200, 0.3, len(ping_s))},
        "gnss": {
            "time": fix_s,
            "latitude": random.normal(40.64, 1e-5, len(fix_s)),
            "longitude": random.normal(-8.79, 1e-5, len(fix_s)),
        },
    }


@pytest.mark.parametrize("seed", range(60))
def test_a_sound_log_comes_through_unrepaired(seed):
    tables = sound_tables(np.random.default_rng(seed))
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            rows = zip(*(column.tolist() for column in table.values()), strict=True)
            Path(folder, f"{name}.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in [table, *rows]))
        log = examine(Path(folder)).log
    # It has no speed, so its motion, which is random, is not checked.
    assert set(codes(log)) - REMARKS <= {"no_speed", "unknown_beacon", "implausible_unit"}
    assert not log.dropped
    for name, table in tables.items():
        np.testing.assert_allclose(log.start_s + log.stream(name).time_s, np.sort(table["time"]), rtol=0, atol=1e-5)
    np.testing.assert_allclose(np.degrees(log.attitude.heading_rad), tables["attitude"]["heading_deg"])
    np.testing.assert_array_equal(log.depth.depth_m, tables["depth"]["depth"])
