"""The rule by which `--quick` chooses."""

from quick import chosen

NOTED_S = {"a::slow": 5.0, "a::quick": 0.1, "a::middling": 2.0, "b::quick": 0.1, "b": 1.0, "test/ros/c::quick": 0.1}
NAMES = [name for name in NOTED_S if "::" in name] + ["b::new"]


def test_each_file_spends_its_share_on_its_quickest_tests():
    assert chosen(NAMES, NOTED_S, set(), 1.5) == {"a::quick", "b::quick"}
    assert chosen(NAMES, NOTED_S, set(), 5.0) == {"a::quick", "b::quick", "a::middling", "b::new"}


def test_what_changed_or_failed_runs_whatever_it_costs():
    assert chosen(NAMES, NOTED_S, {"a::slow", "test/ros/c::quick"}, 1.5) == {"a::slow", "test/ros/c::quick"}
