"""The short way for an ordinary reply gives what the general one gives."""

import math

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from isurus_core.log import BeaconTracks
from isurus_core.mission import Mission
from isurus_core.pings import ping_of, pings_of
from isurus_core.samples import RangeKind, RangeSample
from isurus_core.streams import arrays_of
from isurus_nav.models import measured

FIXED = [
    {"id": "A", "north": 0, "east": 0, "depth": 9},
    {"id": "B", "north": 90, "east": 0, "depth": 9, "turnaround": 0.05},
]
MISSION = Mission.model_validate({"beacons": FIXED, "sound_speed": 1487})
odd = st.sampled_from([math.nan, math.inf, -math.inf, 0.0, 1e308, -1.0, 0.05, 15_000.0])
ranges = st.builds(
    RangeSample,
    st.floats(0, 1e4) | odd,
    st.sampled_from("ABC"),
    st.sampled_from(RangeKind),
    st.floats(0, 25) | odd,
    st.floats(0, 1) | odd,
    st.sampled_from([None, None, (1.0, 2.0, 3.0)]),
)


@settings(max_examples=500)
@given(ranges)
@example(RangeSample(3.0, "B", RangeKind.TWO_WAY_TIME, 0.4, 0.001))
def test_one_range_gives_the_ping_that_it_gives_among_many(sample):
    ping = ping_of(sample, MISSION)
    pings = pings_of(arrays_of([sample])["ranges"], MISSION)
    np.testing.assert_equal(vars(ping.as_pings()), vars(pings))
    if not (ping.fault or ping.one_way):
        sigma_m = np.array([0.3])
        wanted = measured.of_pings(pings, sigma_m, BeaconTracks(), MISSION)
        assert measured.of_plain_ping(ping, sigma_m).tobytes() == wanted.tobytes()
